// SPDX-License-Identifier: GPL-2.0-or-later
// One event's samples in each slice of time, for the busiest roots and for the rest.
import { isInState } from "./samples.js";
import { clipTo, lengthOf } from "./span.js";

const MAX_SERIES = 6;

export class TimeSeries {
  constructor({ profile, event, roots, state }) {
    const { origins, slices, functions } = profile, { groups, columns } = event.stacks, byRoot = new Map();
    const newSeries = name => ({ name, weight: 0, weights: new Float64Array(slices.length) });
    const seriesOfOrigin = origins.map(origin => {
      const root = origin[roots];
      if (!byRoot.has(root)) byRoot.set(root, newSeries(functions.all[root].name));
      return isInState(state, origin.runnable) ? byRoot.get(root) : null;
    });
    this.counts = columns.map(({ rows, counts, weights }, column) => {
      let count = 0;
      for (let cell = 0; cell < rows.length; cell++) {
        const series = seriesOfOrigin[groups[rows[cell]]];
        if (!series) continue;
        series.weights[column] += weights[cell];
        series.weight += weights[cell];
        count += counts[cell];
      }
      return count;
    });
    const ranked = [...byRoot.values()].filter(series => series.weight).sort((a, b) => b.weight - a.weight);
    this.series = ranked.slice(0, MAX_SERIES).map((series, i) => ({ ...series, colour: `series-${i}` }));
    if (ranked.length > MAX_SERIES) {
      const others = { ...newSeries("Others"), colour: "others" };
      for (const series of ranked.slice(MAX_SERIES)) others.weights = others.weights.map((sum, i) => sum + series.weights[i]);
      this.series.push(others);
    }
    // A slice may join several recordings, or hold a run that lacks this event.
    this.recorded = slices.map(slice => clipTo(event.recorded, slice));
    this.lengths = this.recorded.map(lengthOf);
  }

  // The weight in a second of recorded time.
  rateOf(series, column) {
    return this.lengths[column] && 1000 * series.weights[column] / this.lengths[column];
  }

  // For each series, its rate at each of `width` pixels along `axis`. The rates of several hosts'
  // overlapping slices add up, and slices that share a pixel give it their mean.
  ratesAlong(axis, width) {
    const spread = (stretch, amount, pixels) => {
      const left = axis.xOf(stretch.start), right = axis.xOf(stretch.end);
      for (let x = Math.floor(left); x < right && x < width; x++) {
        pixels[x] += amount * (Math.min(right, x + 1) - Math.max(left, x));
      }
    };
    const covered = new Float64Array(width);
    for (const piece of axis.pieces.filter(({ isGap }) => !isGap)) spread(piece, 1, covered);
    return this.series.map(series => {
      const rates = new Float64Array(width);
      this.recorded.forEach((stretches, column) => {
        for (const stretch of stretches) spread(stretch, this.rateOf(series, column), rates);
      });
      return rates.map((rate, x) => covered[x] && rate / covered[x]);
    });
  }
}
