// SPDX-License-Identifier: GPL-2.0-or-later
// Places moments along the timeline. A long gap between recordings is drawn narrow, since it would
// otherwise leave the recordings no room.
import { formatMoment } from "./format.js";
import { lengthOf } from "./span.js";

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...[1, 2, 5, 10, 15, 30].flatMap(n => [n * SECOND, n * MINUTE]),
  ...[1, 2, 3, 6, 12].map(n => n * HOUR), ...[1, 2, 7, 28, 91, 364].map(n => n * DAY)].sort((a, b) => a - b);
const TICK_SPACING = 130;

// Against the time that was recorded: the most that one gap is drawn as, and that all together are.
const WIDEST_GAP = 0.15, ALL_GAPS = 0.5;

export class TimeAxis {
  // `recorded` lists the stretches to show, in order, and has at least one.
  constructor(recorded, width) {
    const length = lengthOf(recorded), longestGap = length * Math.min(WIDEST_GAP, ALL_GAPS / (recorded.length - 1));
    let drawn = 0;
    // Each piece runs from `start` to `end` in time, and from `left` to `right` on the canvas.
    this.pieces = recorded.flatMap((stretch, i) =>
      i ? [{ start: recorded[i - 1].end, end: stretch.start, isGap: true }, stretch] : [stretch]).map(piece => {
      const left = drawn;
      drawn += piece.isGap ? Math.min(piece.end - piece.start, longestGap) : piece.end - piece.start;
      return { ...piece, left, right: drawn };
    }).map(piece => ({ ...piece, left: piece.left * width / drawn, right: piece.right * width / drawn }));
    Object.assign(this, { start: recorded[0].start, end: recorded[recorded.length - 1].end, pixelsPerMs: width / drawn });
  }

  pieceAt(x) {
    return this.pieces.find(piece => x < piece.right) || this.pieces[this.pieces.length - 1];
  }

  xOf(moment) {
    const { start, end, left, right } = this.pieces.find(piece => moment < piece.end) || this.pieceAt(Infinity);
    return left + (right - left) * Math.max(0, Math.min((moment - start) / (end - start), 1));
  }

  momentAt(x) {
    const { start, end, left, right } = this.pieceAt(x);
    return start + (end - start) * Math.max(0, Math.min((x - left) / (right - left), 1));
  }

  // Return the `x` and the `label` of round moments of local time. A label has as many digits as tell
  // it from the next. A recording that holds no round moment has a tick at its start.
  ticks() {
    const step = TICK_STEPS.find(candidate => candidate * this.pixelsPerMs >= TICK_SPACING) || TICK_STEPS[TICK_STEPS.length - 1];
    const [from, to] = [this.start, this.end - 1].map(moment => new Date(moment)), digits = "2-digit";
    const fields = {
      ...from.getFullYear() !== to.getFullYear() && { year: "numeric" },
      ...from.toDateString() !== to.toDateString() && { month: "short", day: "numeric" },
      ...step < DAY && { hour: digits, minute: digits },
      ...step < MINUTE && { second: digits },
      ...step < SECOND && { fractionalSecondDigits: step < 10 ? 3 : step < 100 ? 2 : 1 },
    };
    const ticks = this.pieces.filter(piece => !piece.isGap).flatMap(({ start, end }) => {
      const offset = new Date(start).getTimezoneOffset() * MINUTE, moments = [];
      for (let at = Math.ceil((start - offset) / step) * step + offset; at < end; at += step) moments.push(at);
      return moments.length ? moments : [start];
    }).map(moment => ({ x: this.xOf(moment), label: formatMoment(moment, fields) }));
    return ticks.filter((tick, i) => !i || tick.label !== ticks[i - 1].label);
  }
}
