// SPDX-License-Identifier: GPL-2.0-or-later
// The rate of the event over time, stacked by application. Columns differ in width, as windows do.
import { byId, element, hideTooltip, keepDrawn, onKeys, showTooltip, startDrawing, swatch } from "./dom.js";
import { baseName, counted, formatDuration, formatMoment, formatWeight } from "./format.js";

const AXIS_HEIGHT = 20;
const HEADROOM = 16;
const DAY_MS = 864e5;

export class Timeline {
  constructor() {
    this.canvas = byId("timeline-canvas");
    this.canvas.addEventListener("pointermove", event => {
      const after = this.edges.findIndex(edge => this.xOf(edge) > event.offsetX);
      this.point(after < 0 ? Infinity : after - 1);
    });
    for (const type of ["pointerleave", "blur"]) this.canvas.addEventListener(type, () => this.leave());
    onKeys(this.canvas, { ArrowLeft: () => this.point(this.column - 1), ArrowRight: () => this.point(this.column + 1) });
    keepDrawn(this.canvas, () => this.paint());
  }

  show(event) {
    const { edges_ms: edges, series } = event.timeline;
    Object.assign(this, { event, edges, column: -1 });
    this.series = series.map((one, i) => ({
      ...one,
      name: one.app === undefined ? "Others" : baseName(one.app),
      colour: one.app === undefined ? "others" : `series-${i}`,
    }));
    byId("timeline").hidden = edges.length < 3 || !series.length;
    byId("timeline-legend").replaceChildren(...this.series.map(one => element("li", "", swatch(one.colour), one.name)));
    const samples = series.flatMap(one => one.samples).reduce((sum, count) => sum + count, 0);
    // Options that select functions do not filter the timeline, so it may hold more samples.
    byId("timeline-total").textContent = counted(samples, "sample") +
      (samples > event.accounting.shown ? ", in all functions" : "");
    this.paint();
  }

  get span() {
    return this.edges[this.edges.length - 1] - this.edges[0];
  }

  xOf(moment) {
    return this.canvas.clientWidth * (moment - this.edges[0]) / this.span;
  }

  rateOf(series, column) {
    const amounts = this.event.weight ? series.weights : series.samples;
    return 1000 * amounts[column] / (this.edges[column + 1] - this.edges[column]);
  }

  formatRate(rate) {
    return `${this.event.weight ? formatWeight(rate, this.event) : counted(rate, "sample")} per second`;
  }

  point(wanted) {
    const { edges } = this, column = Math.max(0, Math.min(wanted, edges.length - 2));
    const corner = this.canvas.getBoundingClientRect();
    const lines = this.series.filter(one => one.samples[column]).map(one =>
      element("div", "", swatch(one.colour), `${one.name}: ${this.formatRate(this.rateOf(one, column))}`));
    const samples = Math.round(this.series.reduce((sum, one) => sum + one.samples[column], 0));
    showTooltip(corner.left + this.xOf(edges[column]), corner.bottom - AXIS_HEIGHT, [
      element("b", "", formatMoment(edges[column])),
      element("div", "quiet", `${counted(samples, "sample")} in ${formatDuration(1e6 * (edges[column + 1] - edges[column]))}`),
      ...lines,
    ]);
    this.column = column;
    this.paint();
  }

  leave() {
    hideTooltip();
    this.column = -1;
    this.paint();
  }

  paint() {
    if (byId("timeline").hidden) return;
    const drawing = startDrawing(this.canvas), { context, colour } = drawing, floor = drawing.height - AXIS_HEIGHT;
    const rates = this.edges.slice(1).map((_, column) => this.series.map(one => this.rateOf(one, column)));
    const peak = Math.max(...rates.map(parts => parts.reduce((sum, rate) => sum + rate))) || 1;
    rates.forEach((parts, column) => {
      const left = Math.round(this.xOf(this.edges[column])), width = Math.round(this.xOf(this.edges[column + 1])) - left;
      let y = floor;
      context.fillStyle = colour("wash");
      if (column === this.column) context.fillRect(left, HEADROOM, width, floor - HEADROOM + 3);
      parts.forEach((rate, i) => {
        const height = (floor - HEADROOM) * rate / peak;
        y -= height;
        context.fillStyle = colour(this.series[i].colour);
        context.fillRect(left, y, width > 3 ? width - 1 : width, height);
      });
    });
    this.paintAxes(drawing, floor, peak);
  }

  paintAxes({ context, colour, width, style }, floor, peak) {
    const ticks = Math.max(1, Math.floor(width / 220));
    const fields = this.span > DAY_MS ? { dateStyle: "medium", timeStyle: "short" } : { timeStyle: "medium" };
    context.fillStyle = colour("line");
    for (const y of [HEADROOM - 1, floor]) context.fillRect(0, y, width, 1);
    context.font = `11px ${style.fontFamily}`;
    context.fillStyle = colour("quiet");
    context.fillText(this.formatRate(peak), 0, HEADROOM / 2 - 1);
    for (let tick = 0; tick <= ticks; tick++) {
      const moment = this.edges[0] + this.span * tick / ticks;
      context.textAlign = { 0: "left", [ticks]: "right" }[tick] || "center";
      context.fillText(formatMoment(moment, fields), this.xOf(moment), floor + AXIS_HEIGHT / 2 + 2);
    }
  }
}
