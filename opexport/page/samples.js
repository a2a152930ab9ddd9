// SPDX-License-Identifier: GPL-2.0-or-later
// The samples that are in view, summed by stack, by function and by source line.
import { COUNT, fieldCountOf, OLD_COUNT, OLD_SQUARES, OLD_WEIGHT, RUNNABLE, SQUARES, Tallies, WEIGHT } from "./tally.js";

// These are the flags of opexport/html/samples.h.
const LINE_IS_RUNNABLE = 1, LINE_IS_OWN = 2;

// `state` is "blocked", "runnable", or "" for both.
export function isInState(state, runnable) {
  return !state || runnable === (state === "runnable");
}

export class Samples {
  // `span` has the `first` and the `last` column to take, or is null for all.
  constructor(stacks, { span, state, roots }) {
    const { profile, event } = stacks;
    Object.assign(this, { stacks, profile, event, span, state, roots, functions: profile.functions.all });
    stacks.setRoots(roots);
    this.byStack = this.sumRows(event.stacks, stack => stacks.originOf(stack).runnable);
    this.present = Uint32Array.from({ length: stacks.size }, (_, stack) => stack).filter(stack => this.byStack.has(stack));
    if (profile.comparing) this.addSquares();
    const whole = this.newTallies(1);
    for (const stack of this.present) whole.add(0, this.byStack, stack);
    this.whole = whole.get(0);
    this.sumByFunction();
  }

  newTallies(size) {
    return new Tallies(size, fieldCountOf(this.event));
  }

  sumRows(table, isRunnable) {
    const sums = this.newTallies(table.size), { stride, values } = sums, { span, state } = this;
    const { waiting } = this.event, { first, last } = span || { first: 0, last: table.columns.length - 1 };
    for (let column = first; column <= last; column++) {
      const { rows, counts, weights } = table.columns[column], isOld = this.profile.comparing && column === 0;
      for (let cell = 0; cell < rows.length; cell++) {
        const at = rows[cell] * stride, runnable = waiting && isRunnable(rows[cell]);
        if (!isInState(state, runnable)) continue;
        values[at + (isOld ? OLD_COUNT : COUNT)] += counts[cell];
        values[at + (isOld ? OLD_WEIGHT : WEIGHT)] += weights[cell];
        if (runnable && !isOld) values[at + RUNNABLE] += weights[cell];
      }
    }
    return sums;
  }

  // Like opreport, take the samples of one program's stack to weigh the same, in whichever thread.
  addSquares() {
    const { stacks, byStack, present } = this, numbers = new Map(), sums = this.newTallies(present.length);
    const groups = present.map(stack => {
      const key = stacks.originOf(stack).program * this.profile.frames.fn.length + this.event.stacks.items[stack];
      if (!numbers.has(key)) numbers.set(key, numbers.size);
      sums.add(numbers.get(key), byStack, stack);
      return numbers.get(key);
    });
    for (const [count, weight, squares] of [[COUNT, WEIGHT, SQUARES], [OLD_COUNT, OLD_WEIGHT, OLD_SQUARES]]) {
      present.forEach((stack, i) => {
        const mean = sums.field(groups[i], weight) / (sums.field(groups[i], count) || 1);
        byStack.values[stack * byStack.stride + squares] = byStack.field(stack, weight) * mean;
      });
    }
  }

  // Return tallies by function, and a function that adds a stack to one of them. A stack counts only
  // once for a function, however often recursion repeats it.
  startSumming() {
    const sums = this.newTallies(this.functions.length), latest = new Int32Array(this.functions.length).fill(-1);
    const add = (fn, stack) => {
      if (latest[fn] === stack) return;
      latest[fn] = stack;
      sums.add(fn, this.byStack, stack);
    };
    return [sums, add];
  }

  sumByFunction() {
    const { start, fns } = this.stacks, [self, addSelf] = this.startSumming(), [total, addTotal] = this.startSumming();
    for (const stack of this.present) {
      for (let at = start[stack]; at < start[stack + 1]; at++) addTotal(fns[at], stack);
      addSelf(this.stacks.leafOf(stack), stack);
    }
    Object.assign(this, { self, total });
  }

  // The functions that have samples in `tallies`, the heaviest first.
  ranked(tallies) {
    return [...this.functions.keys()].filter(fn => tallies.has(fn)).sort((a, b) => tallies.size(b) - tallies.size(a));
  }

  // Sum the samples in and below `fn` by caller, by callee and by root. Where the caller is not known,
  // the frame that says why stands in for it.
  neighboursOf(fn) {
    const { start, fns } = this.stacks, { withoutStack } = this.profile.functions;
    const [callers, addCaller] = this.startSumming(), [callees, addCallee] = this.startSumming();
    const [roots, addRoot] = this.startSumming();
    for (const stack of this.present) {
      for (let at = start[stack]; at < start[stack + 1]; at++) {
        if (fns[at] !== fn) continue;
        addRoot(fns[start[stack]], stack);
        if (at + 1 < start[stack + 1]) addCallee(fns[at + 1], stack);
        if (at > start[stack] + 1) addCaller(this.stacks.originOf(stack).stack === "none" ? withoutStack : fns[at - 1], stack);
      }
    }
    return { callers, callees, roots };
  }

  // The source lines of `fn` that have samples, the heaviest first, each with its `self` and `total`.
  linesOf(fn) {
    const table = this.event.lines, { lines } = this.profile, found = new Map();
    if (!this.byLine) this.byLine = this.sumRows(table, row => (table.groups[row] & LINE_IS_RUNNABLE) > 0);
    table.items.forEach((line, row) => {
      if (lines[line].fn !== fn || !this.byLine.has(row)) return;
      if (!found.has(line)) found.set(line, this.newTallies(2));
      if (table.groups[row] & LINE_IS_OWN) found.get(line).add(0, this.byLine, row);
      found.get(line).add(1, this.byLine, row);
    });
    return [...found].map(([line, sums]) => ({ ...lines[line], self: sums.get(0), total: sums.get(1) }))
      .sort((a, b) => b.total.weight - a.total.weight || a.line - b.line);
  }

  // The number of samples whose stack is of `kind`: "none", "whole" or "cut".
  countWith(kind) {
    const countOf = stack => this.stacks.originOf(stack).stack === kind ? this.byStack.field(stack, COUNT) : 0;
    return this.present.reduce((sum, stack) => sum + countOf(stack), 0);
  }
}
