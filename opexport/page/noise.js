// SPDX-License-Identifier: GPL-2.0-or-later
// Tells the changes of a comparison from sampling noise. This is the rule of opreport --time, which
// libprofile/compare/significance.c explains step by step. A test holds the two to the same figures.

const FALSE_ALARM_RATE = 0.01;
const BISECTION_STEPS = 50;

// Return the point between `within` and `beyond` at which `isBeyond` turns true.
function bisect(within, beyond, isBeyond) {
  for (let step = 0; step < BISECTION_STEPS; step++) {
    const middle = (within + beyond) / 2;
    if (isBeyond(middle)) beyond = middle;
    else within = middle;
  }
  return beyond;
}

// The chance of a normal deviate beyond ±z, by Laplace's continued fraction, which is exact to
// rounding from z = 2 on.
function tailBeyond(z) {
  let fraction = z;
  for (let term = 200; term > 0; term--) fraction = z + term / fraction;
  return Math.sqrt(2 / Math.PI) * Math.exp(-z * z / 2) / fraction;
}

function poissonBound(count, beyond, limit) {
  return bisect(count, beyond, mean => {
    const excess = (mean - count) / count;
    return 2 * count * (excess - Math.log1p(excess)) > limit * limit;
  });
}

function sidesOf(tally) {
  return [{ count: tally.oldCount, weight: tally.oldWeight, squares: tally.oldSquares }, tally];
}

// `count` is the number of equal samples that would be as noisy as `part`.
function describeSide(part, whole) {
  const uneven = whole.squares * whole.count > whole.weight * whole.weight * (1 + 1e-9);
  if (!part.weight) return { uneven, count: 0, weight: 0, mean: whole.weight / whole.count };
  const count = uneven ? Math.max(1, Math.min(part.count, part.weight * part.weight / part.squares) / 2) : part.count;
  return { uneven, count, weight: part.weight, mean: part.weight / count };
}

// How far below and above its estimate the weight of the side `here` may be.
function marginsOf(here, there, limit) {
  const fewer = here.count - 0.5, more = here.count + 0.5;
  const missed = here.uneven ? Math.max(here.mean, there.mean) : here.mean;
  return {
    below: here.weight ? here.mean * (here.count - poissonBound(fewer, 0, limit)) : 0,
    above: missed * (poissonBound(more, more + 2 * limit * (Math.sqrt(more) + limit), limit) - here.count),
  };
}

// Make a function that gives the change of a tally which is part of `whole`, when `tests` changes
// are judged together. Its `verdict` is "more", "less" or "noise".
function makeJudge(event, whole, tests) {
  const limit = bisect(2, 40, z => tailBeyond(z) <= FALSE_ALARM_RATE / Math.max(tests, 1));
  // On a side that a filter has emptied, a sample would have weighed one period.
  const wholes = sidesOf(whole).map((side, i) => {
    const period = event.weighted ? event.accounts[i].period : 1;
    return side.count ? side : { count: 1, weight: period, squares: period * period };
  });
  return tally => {
    const [old, now] = sidesOf(tally).map((side, i) => describeSide(side, wholes[i]));
    const from = marginsOf(old, now, limit), to = marginsOf(now, old, limit), change = now.weight - old.weight;
    const low = change - Math.hypot(to.below, from.above), high = change + Math.hypot(to.above, from.below);
    return { change, low, high, verdict: low > 0 ? "more" : high < 0 ? "less" : "noise" };
  };
}

// A flat report knows only its rows, so it takes the samples of one function to weigh the same.
function evenlyWeighted(tally) {
  const squares = (weight, count) => count && weight * weight / count;
  return { ...tally, squares: squares(tally.weight, tally.count), oldSquares: squares(tally.oldWeight, tally.oldCount) };
}

// The number of rows that opreport judges, without --inclusive and with it, in the Samples of every event.
export function countTests(allSamples) {
  const rowsOf = kind => allSamples.reduce((sum, samples) =>
    sum + samples.functions.filter(({ role }, fn) => role === "function" && samples[kind].has(fn)).length, 0);
  return { self: rowsOf("self"), total: rowsOf("total") };
}

// Make the judges of a function's own samples, of those in and below it, and of a frame of the graph.
export function makeJudges(samples, tests) {
  const { event, whole, self } = samples, flatWhole = { ...whole, squares: 0, oldSquares: 0 };
  for (const fn of samples.ranked(self)) {
    const { squares, oldSquares } = evenlyWeighted(self.get(fn));
    flatWhole.squares += squares;
    flatWhole.oldSquares += oldSquares;
  }
  const judgeFlat = makeJudge(event, flatWhole, tests.self);
  return {
    self: tally => judgeFlat(evenlyWeighted(tally)),
    total: makeJudge(event, whole, tests.total),
    // A tree of n stacks has fewer than 2n frames that differ in their samples.
    frame: makeJudge(event, whole, 2 * samples.present.length),
    whole: judgeFlat(flatWhole),
  };
}
