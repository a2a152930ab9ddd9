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

// Join `words` so that a shell reads them back as they are.
export function shellWords(words) {
  return words.map(word => /^[\w@%+=:,./{}-]+$/.test(word) && !/\{.*\}/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`)
    .join(" ");
}
