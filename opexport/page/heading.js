// SPDX-License-Identifier: GPL-2.0-or-later
// The top of the page: what was exported, and the main figures of the samples in view.
import { byId, element } from "./dom.js";
import { changeCell } from "./figures.js";
import { formatCount, formatDuration, formatMoment, formatPercent, formatWeight, shellWords, shorten } from "./format.js";
import { clipTo, lengthOf, timesOf } from "./span.js";

const MAX_ROOTS_IN_TITLE = 3;

export function droppedIn(account) {
  return account.dropped.reduce((sum, [, count]) => sum + count, 0);
}

function listRoots(samples) {
  const names = samples.ranked(samples.total).map(fn => samples.functions[fn])
    .filter(({ role }) => role === "program" || role === "owner").map(({ name }) => shorten(name, 40));
  const rest = names.splice(MAX_ROOTS_IN_TITLE).length;
  return names.join(", ") + (rest ? ` and ${formatCount(rest)} more` : "") || "No samples";
}

function recordedTime({ profile, event, span }) {
  if (!span) return profile.recordings[0].duration_ns;
  return span.last < span.first ? 0 : 1e6 * lengthOf(clipTo(event.recorded, timesOf(profile.slices, span)));
}

function profileFigures(samples) {
  const { event, whole, span, state } = samples, [{ idle_ns: idle, busy_ns: busy }] = samples.profile.recordings;
  const hasStates = event.waiting && !state, recorded = recordedTime(samples);
  const title = { blocked: "Blocked", runnable: "Runnable" }[state] || "Sampled";
  return [
    [`${event.key} samples`, formatCount(whole.count)],
    event.weighted && !hasStates && [title, formatWeight(whole.weight, event)],
    hasStates && ["Blocked", formatWeight(whole.weight - whole.runnable, event)],
    hasStates && ["Runnable", formatWeight(whole.runnable, event)],
    recorded && [span ? "Span" : "Recorded", formatDuration(recorded)],
    !span && idle && ["Machine idle", formatPercent(idle, idle + busy)],
    event.hasStacks && whole.count && ["Complete stacks", formatPercent(samples.countWith("whole"), whole.count)],
  ];
}

function comparisonFigures(samples, judges) {
  const { event, whole } = samples;
  return [
    [`Old ${event.key}`, formatWeight(whole.oldWeight, event)],
    [`New ${event.key}`, formatWeight(whole.weight, event)],
    ["Change", changeCell(judges.whole, samples)],
  ];
}

function explainEmptiness({ event, span, state }) {
  if (!event.stacks.size) return `The export has no samples of ${event.key}. Accounting says what became of any that were taken.`;
  return `There are no ${state ? `${state} ` : ""}samples of ${event.key}${span ? " in this span" : ""}.`;
}

// Why the two sides of a comparison may differ, other than by what the code does.
function caveatsOf({ profile: { recordings, unequalLengths }, event: { accounts, hasStacks } }) {
  const [old, now] = recordings.map(({ duration_ns: duration }) => formatDuration(duration));
  const stackless = accounts.findIndex(account => account.shown && !account.whole_stacks && !account.cut_stacks);
  return [
    unequalLengths && `The old profile covers ${old} and the new one ${now}. ` +
      "Times are not scaled, so they compare only if both did the same work.",
    hasStacks && stackless >= 0 && `The ${stackless ? "new" : "old"} profile has no call stacks, so only the functions' own ` +
      "samples compare: the table's Change, and the first row of the bottom-up graph.",
  ].filter(Boolean);
}

export function showExport({ recordings, selection }) {
  const describe = ({ host, arch, start_ms: start }) => [host, arch, start && formatMoment(start)].filter(Boolean).join(" · ");
  byId("machine").textContent = recordings.map(describe).join(" → ");
  byId("selection").textContent = shellWords(selection);
}

export function showHeading(samples, judges) {
  const missing = samples.event.accounts.reduce((sum, account) => sum + droppedIn(account) + account.lost + account.damaged, 0);
  const figures = [
    ...judges ? comparisonFigures(samples, judges) : profileFigures(samples),
    [samples.span ? "Dropped or lost, in all" : "Dropped or lost", formatCount(missing), missing ? "warning" : ""],
  ];
  byId("title").textContent = listRoots(samples);
  document.title = `${byId("title").textContent} · opsample`;
  byId("figures").replaceChildren(...figures.filter(Boolean).map(([name, value, className]) =>
    element("div", "", element("dt", "", name), element("dd", className, value))));
  byId("caveat").replaceChildren(...caveatsOf(samples).map(caveat => element("p", "", caveat)));
  byId("empty").hidden = samples.present.length > 0;
  byId("empty").textContent = explainEmptiness(samples);
}
