// SPDX-License-Identifier: GPL-2.0-or-later
// The heading, and the accounting of what became of every sample.
import { byId, element } from "./dom.js";
import { counted, formatCount, formatDuration, formatMoment, formatPercent, formatWeight } from "./format.js";

const MAX_APPS_IN_TITLE = 3;

function droppedIn(accounting) {
  return accounting.dropped.reduce((sum, [, count]) => sum + count, 0);
}

function titleOf(tree) {
  const names = [];
  for (let node = 1; node < tree.size; node = tree.end[node]) names.push(tree.functions[tree.fn[node]].name);
  const rest = names.splice(MAX_APPS_IN_TITLE).length;
  return names.join(", ") + (rest ? ` and ${formatCount(rest)} more` : "") || "No samples";
}

function showHeading({ machine, span }, tree) {
  const { event } = tree, all = event.accounting;
  const missing = droppedIn(all) + all.lost + all.damaged;
  const figures = [
    [`${event.key} samples`, formatCount(tree.total.count[0])],
    event.weight && ["Sampled", formatWeight(event.weight, event)],
    span.duration_ns && ["Recorded", formatDuration(span.duration_ns)],
    machine.idle_ns && ["Machine idle", formatPercent(machine.idle_ns, machine.idle_ns + machine.busy_ns)],
    tree.hasStacks && ["Complete stacks", formatPercent(all.whole_stacks, all.shown)],
    ["Dropped or lost", formatCount(missing), missing ? "warning" : ""],
  ];
  byId("title").textContent = titleOf(tree);
  document.title = `${titleOf(tree)} · opsample`;
  byId("machine").textContent = [machine.host, machine.arch, span.start_ms && formatMoment(span.start_ms)]
    .filter(Boolean).join(" · ");
  byId("figures").replaceChildren(...figures.filter(Boolean).map(([name, value, className]) =>
    element("div", "", element("dt", "", name), element("dd", className, value))));
}

// Show the counts as an indented list, in which each count is followed by its parts.
function showAccounting({ event: { accounting: all }, hasStacks }) {
  const dropped = droppedIn(all);
  const lines = [
    [0, "Taken", all.taken],
    [1, "Stored", all.stored, all.taken],
    [2, "Shown", all.shown, all.stored],
    hasStacks && [3, "With a complete stack", all.whole_stacks, all.shown],
    hasStacks && [3, "With a stack cut short", all.cut_stacks, all.shown],
    [2, "Filtered", all.filtered, all.stored],
    [2, "Expired", all.expired, all.stored],
    [2, "Damaged", all.damaged, all.stored],
    [1, "Idle", all.idle, all.taken],
    [1, "Dropped", dropped, all.taken],
    ...all.dropped.map(([reason, count]) => [2, reason, count, dropped]),
    all.unaccounted && [1, "Unaccounted for", all.unaccounted, all.taken],
    all.excess && [0, "In excess of the counters", all.excess],
    [0, "Lost by the kernel", all.lost],
    [0, "Times throttled", all.throttled],
    all.skipped && [0, "Skipped because of BPF", all.skipped],
  ];
  byId("accounting").replaceChildren(...lines.filter(Boolean).map(([depth, name, count, whole]) => {
    const row = element("tr", count ? "" : "quiet", element("th", "", name), element("td", "number", formatCount(count)),
      element("td", "number quiet", whole ? formatPercent(count, whole) : ""));
    row.style.setProperty("--depth", depth);
    return row;
  }));
}

function showRecording({ machine, span, version }, event) {
  const times = [[machine.busy_ns, "busy"], [machine.idle_ns, "idle"], [machine.steal_ns, "stolen"]];
  const facts = [
    ["Event", [event.key, event.description].filter(Boolean).join(": ")],
    ["Mean period", event.period && `one sample in ${formatWeight(event.period, event)}`],
    ["From", span.start_ms && formatMoment(span.start_ms)],
    ["To", span.start_ms && formatMoment(span.end_ms)],
    ["Recorded", span.duration_ns && `${formatDuration(span.duration_ns)} in ${counted(span.windows, "window")}`],
    ["CPU time", times.filter(([time]) => time).map(([time, use]) => `${formatDuration(time)} ${use}`).join(", ")],
    ["Host", machine.host],
    ["Processor", [machine.cpu_count, machine.cpu_name].filter(Boolean).join(" × ")],
    ["Kernel", [machine.kernel, machine.arch].filter(Boolean).join(", ")],
    ["Backend", machine.backend],
    ["Exported by", `opsample ${version}`],
  ];
  byId("recording").replaceChildren(...facts.filter(([, value]) => value).map(([name, value]) =>
    element("tr", "", element("th", "", name), element("td", "", value))));
}

export function showSummary(profile, tree) {
  showHeading(profile, tree);
  showAccounting(tree);
  showRecording(profile, tree.event);
}
