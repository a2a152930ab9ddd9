// SPDX-License-Identifier: GPL-2.0-or-later
// The rate of the event over time. Dragging over it, or the keyboard, selects a span.
import { byId, copyOnClick, element, hideTooltip, keepDrawn, onKeys, showTooltip, startDrawing, swatch } from "./dom.js";
import { counted, formatDuration, formatMoment, formatWeight, shorten } from "./format.js";
import { clipTo, findSpan, limitsOf, timesOf } from "./span.js";
import { TimeAxis } from "./time_axis.js";
import { TimeSeries } from "./time_series.js";
import { AXIS_HEIGHT, paintTimeline } from "./timeline_paint.js";

export class Timeline {
  constructor(address, slices) {
    Object.assign(this, { address, slices, canvas: byId("timeline-canvas"), cursor: -1, anchor: -1, drag: null });
    this.canvas.addEventListener("pointerdown", event => event.button === 0 && this.startDrag(event));
    this.canvas.addEventListener("pointermove", event => this.hover(event.offsetX));
    this.canvas.addEventListener("pointerup", () => this.endDrag());
    this.canvas.addEventListener("pointerleave", () => this.leave());
    for (const type of ["pointercancel", "blur"]) this.canvas.addEventListener(type, () => this.cancelDrag());
    onKeys(this.canvas, {
      ArrowLeft: event => this.step(-1, event.shiftKey),
      ArrowRight: event => this.step(1, event.shiftKey),
      Home: event => this.step(-Infinity, event.shiftKey),
      End: event => this.step(Infinity, event.shiftKey),
      Enter: () => this.cursor >= 0 && this.selectAtCursor(),
      "+": () => this.magnify(),
      "-": () => address.go({ axis: "" }),
    });
    byId("clear-span").addEventListener("click", () => this.select(null));
    byId("magnify").addEventListener("click", () => this.magnify());
    byId("whole-axis").addEventListener("click", () => address.go({ axis: "" }));
    copyOnClick(byId("copy-span"), () => byId("span-words").textContent);
    keepDrawn(this.canvas, () => this.arrange());
  }

  show(samples) {
    const { slices, samples: before } = this, { axis } = this.address.view;
    if (samples === before && axis === this.axisShown) return;
    Object.assign(this, { samples, axisShown: axis, drag: null });
    byId("timeline").hidden = (slices.length < 2 && !samples.span) || !samples.event.recorded.length;
    if (byId("timeline").hidden) return;
    if (!this.data || ["event", "roots", "state"].some(key => samples[key] !== before[key])) this.data = new TimeSeries(samples);
    byId("timeline-legend").replaceChildren(...this.data.series.map(one =>
      element("li", "", swatch(one.colour), shorten(one.name, 40))));
    this.chooseColumns(findSpan(slices, ...`${axis}_`.split("_")));
    this.showSpan(samples.span);
    this.arrange();
  }

  // `columns` are the slices that can be pointed at: those of `range` in which the event was recorded.
  chooseColumns(range) {
    const all = [...this.slices.keys()].filter(column => this.data.lengths[column]);
    const inRange = all.filter(column => range && column >= range.first && column <= range.last);
    this.columns = inRange.length ? inRange : all;
    byId("whole-axis").hidden = this.columns.length === all.length;
    if (!this.columns.includes(this.cursor)) this.cursor = -1;
  }

  showSpan(span) {
    const { slices, data, columns } = this, isEmpty = span && span.last < span.first;
    const count = data.counts.slice(span ? span.first : 0, span ? span.last + 1 : Infinity).reduce((sum, more) => sum + more, 0);
    const { since, until } = limitsOf(slices, isEmpty ? null : span);
    byId("timeline-total").textContent = isEmpty ? "Nothing starts in the span of this link" : counted(count, "sample");
    byId("span-words").textContent = since && `since:${since} until:${until}`;
    byId("timeline-keys").hidden = Boolean(span);
    byId("clear-span").hidden = !span;
    byId("copy-span").hidden = !since;
    byId("magnify").hidden = !since || (span.first <= columns[0] && span.last >= columns[columns.length - 1]);
  }

  arrange() {
    const { slices, columns, canvas } = this;
    if (!canvas.clientWidth) return;
    const times = timesOf(slices, { first: columns[0], last: columns[columns.length - 1] });
    this.axis = new TimeAxis(clipTo(this.samples.event.recorded, times), canvas.clientWidth);
    this.rates = this.data.ratesAlong(this.axis, canvas.clientWidth);
    this.paint();
  }

  edgesOf(span) {
    if (!span || span.last < span.first) return null;
    return { left: this.axis.xOf(this.slices[span.first].start), right: this.axis.xOf(this.slices[span.last].until) };
  }

  paint() {
    const { axis, rates, cursor, drag, samples } = this;
    if (!this.canvas.clientWidth) return;
    paintTimeline(startDrawing(this.canvas), {
      axis, rates, series: this.data.series, event: samples.event,
      edges: this.columns.map(column => axis.xOf(this.slices[column].start)),
      span: this.edgesOf(drag && drag.span ? drag.span : samples.span),
      cursor: this.edgesOf(cursor < 0 ? null : { first: cursor, last: cursor }),
    });
  }

  select(span, gesture) {
    this.address.go(limitsOf(this.slices, span), gesture);
  }

  selectAtCursor() {
    this.select({ first: this.cursor, last: this.cursor });
    this.step(0, false);
  }

  magnify() {
    if (!byId("magnify").hidden) this.address.go({ axis: Object.values(limitsOf(this.slices, this.samples.span)).join("_") });
  }

  // The columns that the stretch between two points of the canvas touches, or null.
  spanBetween(...points) {
    const { slices, axis } = this, [from, to] = points.map(x => axis.momentAt(x)).sort((a, b) => a - b);
    const nextStart = i => i + 1 < this.columns.length ? slices[this.columns[i + 1]].start : Infinity;
    const touched = this.columns.filter((column, i) =>
      slices[column].start <= to && Math.min(from, axis.end - 1) < Math.min(slices[column].end, nextStart(i)));
    return touched.length ? { first: touched[0], last: touched[touched.length - 1] } : null;
  }

  startDrag(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { x: event.offsetX };
    this.hover(event.offsetX);
  }

  endDrag() {
    const span = this.drag && this.drag.span;
    this.cancelDrag();
    if (span) this.select(span);
  }

  cancelDrag() {
    this.drag = null;
    this.showSpan(this.samples.span);
    this.leave();
  }

  hover(x) {
    const { drag } = this, piece = this.axis.pieceAt(x), under = piece.isGap ? null : this.spanBetween(x, x);
    if (drag) drag.span = this.spanBetween(drag.x, x);
    if (drag && drag.span) this.showSpan(drag.span);
    this.anchor = -1;
    this.pointAt(under ? under.first : -1, x);
    if (!piece.isGap) return;
    this.explain(x, [element("b", "", `Not recorded, or expired: ${formatDuration(1e6 * (piece.end - piece.start))}`),
      element("div", "quiet", `${formatMoment(piece.start)} to ${formatMoment(piece.end)}`)]);
  }

  // Move the cursor by `distance` columns. With `extending`, select all that it has passed over.
  step(distance, extending) {
    const { columns, samples: { span } } = this, isFresh = this.cursor < 0;
    const start = isFresh && span ? (distance > 0 ? span.last : span.first) : this.cursor, at = columns.indexOf(start);
    const from = at >= 0 ? at : distance > 0 ? -1 : columns.length;
    const within = i => columns[Math.max(0, Math.min(i, columns.length - 1))], column = within(from + distance);
    if (!extending) this.anchor = -1;
    else if (isFresh && at >= 0) this.anchor = distance > 0 ? span.first : span.last;
    else if (this.anchor < 0) this.anchor = within(from);
    if (extending) this.select({ first: Math.min(this.anchor, column), last: Math.max(this.anchor, column) }, "span");
    this.pointAt(column, this.axis.xOf(this.slices[column].start));
  }

  pointAt(column, x) {
    const { data, samples: { event } } = this;
    this.cursor = column;
    this.paint();
    if (column < 0) {
      hideTooltip();
      return;
    }
    this.explain(x, [
      element("b", "", formatMoment(this.slices[column].start)),
      element("div", "quiet", `${counted(data.counts[column], "sample")} in ${formatDuration(1e6 * data.lengths[column])}`),
      ...data.series.filter(one => one.weights[column]).map(one => element("div", "", swatch(one.colour),
        `${shorten(one.name, 60)}: ${formatWeight(data.rateOf(one, column), event)} per second`)),
    ]);
  }

  explain(x, lines) {
    const corner = this.canvas.getBoundingClientRect();
    showTooltip(corner.left + x, corner.bottom + AXIS_HEIGHT, lines);
  }

  leave() {
    this.anchor = -1;
    this.pointAt(-1);
  }
}
