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
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

export function formatWeight(weight, event) {
  return event.unit === "nanoseconds" ? formatDuration(weight) : `${BRIEF.format(weight)} events`;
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

// Make a case-insensitive test of names. `query` is a regular expression between slashes, or plain text.
// Throws a SyntaxError for a bad expression.
export function matcherFor(query) {
  const pattern = /^\/(.+)\/$/.exec(query);
  const expression = new RegExp(pattern ? pattern[1] : query.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i");
  return name => expression.test(name);
}
