// SPDX-License-Identifier: GPL-2.0-or-later
// Tallies as cells of a table, and as lines of text.
import { element } from "./dom.js";
import { counted, formatChange, formatCount, formatPercent, formatWeight } from "./format.js";

export function shareCell({ count, weight }, { whole }) {
  const made = element("span", "share", element("span", "samples quiet", formatCount(count)),
    element("span", "percent", formatPercent(weight, whole.weight)));
  made.style.setProperty("--share", `${whole.weight ? 100 * weight / whole.weight : 0}%`);
  return made;
}

export function weightCell(weight, { event }) {
  return element("span", `amount${weight ? "" : " quiet"}`, formatWeight(weight, event));
}

export function describeRange({ low, high, verdict }, event) {
  return `${formatChange(low, event)} to ${formatChange(high, event)}, ${verdict === "noise" ? "within" : "beyond"} noise`;
}

// As in opreport, ~ marks a change that noise can explain, so that colour is not the only sign.
export function changeCell(judged, { event }) {
  const made = element("span", `amount change ${judged.verdict}`,
    (judged.verdict === "noise" ? "~ " : "") + formatChange(judged.change, event));
  made.title = describeRange(judged, event);
  Object.assign(made.dataset, judged);
  return made;
}

// Describe `tally` in a line or two. `judge` is given in a comparison.
export function describeTally(label, tally, samples, judge) {
  const { event, whole } = samples, weigh = weight => formatWeight(weight, event);
  if (judge) {
    const judged = judge(tally);
    return element("div", "", `${label}: ${weigh(tally.oldWeight)} → ${weigh(tally.weight)} `, changeCell(judged, samples),
      element("span", "quiet", ` (${describeRange(judged, event)})`));
  }
  const parts = [formatPercent(tally.weight, whole.weight), counted(tally.count, "sample")];
  if (event.weighted && tally.count) parts.push(weigh(tally.weight));
  const states = ` (${weigh(tally.weight - tally.runnable)} blocked, ${weigh(tally.runnable)} runnable)`;
  return element("div", "", `${label}: ${parts.join(" · ")}`,
    event.waiting && !samples.state && tally.count ? element("span", "quiet", states) : "");
}
