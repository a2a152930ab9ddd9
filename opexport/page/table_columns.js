// SPDX-License-Identifier: GPL-2.0-or-later
// The columns of the table of functions. Each has a `key` for the address, a `title`, and a `cell`
// for a function. It is sorted by its `size`, the largest first, or else by its `text`. A narrow
// window leaves out those that are `optional`.
import { changeCell, shareCell, weightCell } from "./figures.js";
import { fitted, nameOf } from "./names.js";
import { OLD_WEIGHT, RUNNABLE, WEIGHT } from "./tally.js";

function weightColumn(samples, key, title, size) {
  return { key, title, size, style: "amount", optional: true, cell: fn => weightCell(size(fn), samples) };
}

function profileColumns(samples) {
  const { self, total, event } = samples;
  const share = (key, title, sums) =>
    ({ key, title, style: "share", size: fn => sums.size(fn), cell: fn => shareCell(sums.get(fn), samples) });
  const hasStates = event.waiting && !samples.state;
  return [
    share("self", "Self", self),
    event.hasStacks && share("total", "Inclusive", total),
    hasStates && weightColumn(samples, "blocked", "Blocked", fn => total.field(fn, WEIGHT) - total.field(fn, RUNNABLE)),
    hasStates && weightColumn(samples, "runnable", "Runnable", fn => total.field(fn, RUNNABLE)),
  ];
}

function comparisonColumns(samples, judges) {
  const change = (key, title) => ({
    key, title, style: "amount",
    size: fn => Math.abs(samples[key].field(fn, WEIGHT) - samples[key].field(fn, OLD_WEIGHT)),
    cell: fn => samples[key].has(fn) ? changeCell(judges[key](samples[key].get(fn)), samples) : weightCell(0, samples),
  });
  return [
    weightColumn(samples, "old", "Old self", fn => samples.self.field(fn, OLD_WEIGHT)),
    weightColumn(samples, "new", "New self", fn => samples.self.field(fn, WEIGHT)),
    change("self", "Change"),
    samples.event.hasStacks && change("total", "Inclusive"),
  ];
}

export function columnsFor(samples, judges) {
  const { functions } = samples;
  return [
    ...judges ? comparisonColumns(samples, judges) : profileColumns(samples),
    { key: "name", title: "Function", style: "named", text: fn => functions[fn].name, cell: fn => nameOf(functions[fn]) },
    { key: "image", title: "Image", style: "image", optional: true, text: fn => functions[fn].image,
      cell: fn => fitted("image quiet", functions[fn].image) },
  ].filter(Boolean);
}
