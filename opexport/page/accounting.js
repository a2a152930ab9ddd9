// SPDX-License-Identifier: GPL-2.0-or-later
// What became of every sample of the export, and where it was recorded.
import { byId, element } from "./dom.js";
import { counted, formatCount, formatDuration, formatMoment, formatPercent, formatWeight } from "./format.js";
import { droppedIn } from "./heading.js";

// Show the counts as an indented list, in which each count is followed by its parts.
function accountRows(all, { hasStacks }) {
  const dropped = droppedIn(all);
  const lines = [
    [0, "Taken", all.taken],
    [1, "Stored", all.stored, all.taken],
    [2, "Shown", all.shown, all.stored],
    hasStacks && [3, "With a complete stack", all.whole_stacks, all.shown],
    hasStacks && [3, "With a stack cut short", all.cut_stacks, all.shown],
    hasStacks && [3, "Without a stack", all.shown - all.whole_stacks - all.cut_stacks, all.shown],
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
  return lines.filter(Boolean).map(([depth, name, count, whole]) => {
    const row = element("tr", count ? "" : "quiet", element("th", "", name), element("td", "number", formatCount(count)),
      element("td", "number quiet", whole ? formatPercent(count, whole) : ""));
    row.style.setProperty("--depth", depth);
    return row;
  });
}

function recordingRows(recording, { period }, event, version) {
  const times = [[recording.busy_ns, "busy"], [recording.idle_ns, "idle"], [recording.steal_ns, "stolen"]];
  const facts = [
    ["Event", [event.key, event.description].filter(Boolean).join(": ")],
    ["Mean period", event.weighted && period && `one sample in ${formatWeight(period, event)}`],
    ["From", recording.start_ms && formatMoment(recording.start_ms)],
    ["To", recording.start_ms && formatMoment(recording.end_ms)],
    ["Recorded", recording.duration_ns && `${formatDuration(recording.duration_ns)} in ${counted(recording.windows, "window")}`],
    ["CPU time", times.filter(([time]) => time).map(([time, use]) => `${formatDuration(time)} ${use}`).join(", ")],
    ["Only the cgroups", recording.cgroups],
    ["Host", recording.host],
    ["Processor", [recording.cpu_count, recording.cpu_name].filter(Boolean).join(" × ")],
    ["Kernel", [recording.kernel, recording.arch].filter(Boolean).join(", ")],
    ["Backend", recording.backend],
    ["Exported by", `opsample ${version}`],
  ];
  return facts.filter(([, value]) => value)
    .map(([name, value]) => element("tr", "", element("th", "", name), element("td", "", value)));
}

export function showAccounting({ recordings, version, comparing }, event) {
  const table = (className, caption, rows) =>
    element("table", className, element("caption", "", caption), element("tbody", "", ...rows));
  byId("accounting").replaceChildren(...recordings.map((recording, side) => {
    const account = event.accounts[side], ofSide = comparing ? ` of the ${side ? "new" : "old"} profile` : "";
    return element("div", "tables", table("samples-table", `Samples${ofSide}`, accountRows(account, event)),
      table("recording-table", `Recording${ofSide}`, recordingRows(recording, account, event, version)));
  }));
}
