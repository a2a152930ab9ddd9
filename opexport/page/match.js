// SPDX-License-Identifier: GPL-2.0-or-later
// The queries of the search and the filter: plain text, or a regular expression between slashes.

const PATTERN = /^\/(.+)\/[gi]{0,2}$/;
const MOST_CHOICES = 6;

// Make a case-insensitive test of names, or return null for an empty query.
// Throws a SyntaxError for a bad expression.
export function matcherFor(query) {
  const text = query.trim(), pattern = PATTERN.exec(text);
  if (!text) return null;
  if (!pattern) {
    const wanted = text.toLowerCase();
    return name => name.toLowerCase().includes(wanted);
  }
  const expression = new RegExp(pattern[1], "i");
  return name => expression.test(name);
}

// Could `query` backtrack for so long that the page hangs? It cannot if it repeats at most one
// thing, which is not a group, and has few optional parts.
export function mayBeSlow(query) {
  const pattern = PATTERN.exec(query.trim());
  if (!pattern) return false;
  const syntax = pattern[1].replace(/\\./g, "x"), occurrences = signs => (syntax.match(signs) || []).length;
  return /\)[*+{]/.test(syntax) || occurrences(/[*+{]/g) > 1 || occurrences(/[?(]/g) > MOST_CHOICES || occurrences(/\|/g) > 20;
}

// Return `{ matches }` for a query that can be run, `{ problem }` for one that cannot, and `{}` for none.
export function readQuery(query, isFromLink) {
  if (isFromLink && mayBeSlow(query)) return { problem: "This pattern is from the link, and may be slow. Enter runs it." };
  try {
    return { matches: matcherFor(query) };
  } catch (error) {
    return { problem: "Not a valid pattern" };
  }
}
