// SPDX-License-Identifier: GPL-2.0-or-later
// A span of time is a run of the profile's slices, from `first` to `last`. As in a profile
// specification, since and until take the slices that start between them.

function momentIn(text, fallback) {
  const moment = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(moment) ? fallback : moment;
}

// Return null for all of the time. If no slice starts in the span, its `last` is before its `first`.
export function findSpan(slices, since, until) {
  const from = momentIn(since, -Infinity), to = momentIn(until, Infinity);
  if (!slices.length || (from === -Infinity && to === Infinity)) return null;
  const countBefore = moment => slices.filter(slice => slice.start < moment).length;
  return { first: countBefore(from), last: countBefore(to) - 1 };
}

// The `since` and `until` that select just `span`, in this page and in opreport.
export function limitsOf(slices, span) {
  if (!span) return { since: "", until: "" };
  const text = moment => new Date(moment).toISOString().replace(".000", "");
  return { since: text(slices[span.first].start), until: text(slices[span.last].until) };
}

// When the windows of a span that is not empty start and end. Several hosts' windows overlap.
export function timesOf(slices, { first, last }) {
  return { start: slices[first].start, end: Math.max(...slices.slice(first, last + 1).map(slice => slice.end)) };
}

// The parts of `stretches` that lie between `start` and `end`.
export function clipTo(stretches, { start, end }) {
  return stretches.filter(stretch => stretch.end > start && stretch.start < end)
    .map(stretch => ({ start: Math.max(stretch.start, start), end: Math.min(stretch.end, end) }));
}

export function lengthOf(stretches) {
  return stretches.reduce((sum, { start, end }) => sum + end - start, 0);
}
