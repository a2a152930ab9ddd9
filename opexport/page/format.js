// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers, times and paths as people read them.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const TIME_UNITS = [[864e11, "d"], [36e11, "h"], [6e10, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "µs"]];

export function formatCount(count) {
  return WHOLE.format(count);
}

export function formatPercent(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

export function formatDuration(nanoseconds) {
  const [size, unit] = TIME_UNITS.find(([least]) => nanoseconds >= least) || [1, "ns"];
  return nanoseconds ? `${Number((nanoseconds / size).toPrecision(3))} ${unit}` : "0";
}

export function formatWeight(weight, event) {
  if (!event.weighted) return counted(weight, "sample");
  return event.unit === "nanoseconds" ? formatDuration(weight) : `${BRIEF.format(weight)} events`;
}

export function formatChange(change, event) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + formatWeight(Math.abs(change), event);
}

export function formatMoment(milliseconds, options = { dateStyle: "medium", timeStyle: "long" }) {
  return new Date(milliseconds).toLocaleString("en-GB", options);
}

export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

// Long names mostly differ at their start or their end, so the cut is made in the middle.
export function shorten(text, room) {
  if (text.length <= room) return text;
  const tail = Math.floor((room - 1) / 2);
  return `${text.slice(0, room - 1 - tail)}…${text.slice(text.length - tail)}`;
}

// Leave out what lies in `name`'s outermost brackets: a template's arguments, parameters, or a file.
export function outlineOf(name) {
  let depth = 0;
  const kept = name.replace(/\(anonymous namespace\)::| \[clone [^\]]*\]/g, "").replace(/[<(]|[>)]|[^<>()]+/g, part => {
    if (part === "<" || part === "(") return depth++ ? "" : `${part}…`;
    if (part === ">" || part === ")") return --depth ? "" : part;
    return depth ? "" : part;
  });
  // The brackets of an operator, for one, do not pair.
  return depth ? name : kept.replace(/\(…\)/g, "()").replace(/ \(\)$/, "") || name;
}

// Fit a function's name into `room` letters. Its brackets' contents go first, then its outer scopes.
export function abbreviate(name, room) {
  if (name.length <= room) return name;
  const outline = outlineOf(name);
  if (outline.length <= room) return outline;
  const scopes = outline.split("::");
  let kept = scopes.pop();
  while (scopes.length && scopes[scopes.length - 1].length + kept.length + 3 <= room) kept = `${scopes.pop()}::${kept}`;
  if (scopes.length && kept.length < room) return `…${kept}`;
  // In a few letters, a name is known by its start.
  return room < 12 && kept.length > room ? `${kept.slice(0, room - 1)}…` : shorten(kept, room);
}

// Join `words` so that a shell reads them back as they are.
export function shellWords(words) {
  return words.map(word => /^[\w@%+=:,./{}-]+$/.test(word) && !/\{.*\}/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`)
    .join(" ");
}
