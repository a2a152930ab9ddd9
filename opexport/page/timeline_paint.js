// SPDX-License-Identifier: GPL-2.0-or-later
// Paints the timeline: the rates, the gaps between recordings, the selected span and the axes.
import { formatDuration, formatWeight } from "./format.js";

export const AXIS_HEIGHT = 20;
const HEADROOM = 16;
const HATCH_SPACING = 7;
const NARROWEST_COLUMN = 5;

function paintRates({ context, colour, floor }, series, rates, peak) {
  const tops = new Float64Array(rates.length ? rates[0].length : 0).fill(floor);
  series.forEach((one, i) => {
    context.fillStyle = colour(one.colour);
    rates[i].forEach((rate, x) => {
      const height = (floor - HEADROOM) * rate / peak;
      tops[x] -= height;
      if (height) context.fillRect(x, tops[x], 1, height);
    });
  });
}

// A span is made of whole columns, so their edges are shown where there is room.
function paintEdges({ context, colour, floor }, edges) {
  context.fillStyle = colour("card");
  edges.forEach((x, i) => {
    if (i && x - edges[i - 1] >= NARROWEST_COLUMN) context.fillRect(Math.floor(x), HEADROOM, 1, floor - HEADROOM);
  });
}

function paintGap({ context, colour, floor }, { left, right, start, end }) {
  const height = floor - HEADROOM;
  context.save();
  context.beginPath();
  context.rect(left, HEADROOM, right - left, height);
  context.clip();
  context.beginPath();
  for (let x = left - height; x < right; x += HATCH_SPACING) {
    context.moveTo(x, floor);
    context.lineTo(x + height, HEADROOM);
  }
  context.strokeStyle = colour("line");
  context.stroke();
  context.textAlign = "center";
  context.fillStyle = colour("quiet");
  const lines = ["not recorded", formatDuration(1e6 * (end - start))];
  if (context.measureText(lines[0]).width + 6 < right - left) {
    lines.forEach((line, i) => context.fillText(line, (left + right) / 2, HEADROOM + height / 2 + 14 * i - 7));
  }
  context.restore();
}

// What lies outside the span is veiled.
function paintSpan({ context, colour, floor, width }, { left, right }) {
  context.globalAlpha = 0.7;
  context.fillStyle = colour("card");
  context.fillRect(0, HEADROOM, left, floor - HEADROOM);
  context.fillRect(right, HEADROOM, width - right, floor - HEADROOM);
  context.globalAlpha = 1;
  context.strokeStyle = colour("accent");
  context.lineWidth = 2;
  context.strokeRect(left + 1, HEADROOM, Math.max(1, right - left - 2), floor - HEADROOM);
}

function paintTicks({ context, colour, floor, width }, axis) {
  let free = 0;
  context.fillStyle = colour("quiet");
  for (const { x, label } of axis.ticks()) {
    const room = context.measureText(label).width, left = Math.max(0, Math.min(x - room / 2, width - room));
    if (left < free) continue;
    context.fillRect(Math.min(Math.floor(x), width - 1), floor, 1, 4);
    context.fillText(label, left, floor + AXIS_HEIGHT / 2 + 3);
    free = left + room + 12;
  }
}

// `span` and `cursor` each have a `left` and a `right`, or are null.
export function paintTimeline(drawing, { axis, edges, series, rates, event, span, cursor }) {
  const { context, colour, width, style } = drawing, pen = { ...drawing, floor: drawing.height - AXIS_HEIGHT };
  const peak = rates.length ? Math.max(...rates[0].map((_, x) => rates.reduce((sum, one) => sum + one[x], 0))) : 0;
  context.font = `11px ${style.fontFamily}`;
  paintRates(pen, series, rates, peak || 1);
  paintEdges(pen, edges);
  for (const piece of axis.pieces.filter(({ isGap }) => isGap)) paintGap(pen, piece);
  context.fillStyle = colour("line");
  for (const y of [HEADROOM - 1, pen.floor]) context.fillRect(0, y, width, 1);
  context.fillStyle = colour("quiet");
  if (peak) context.fillText(`${formatWeight(peak, event)} per second`, 0, HEADROOM / 2 - 1);
  paintTicks(pen, axis);
  if (span) paintSpan(pen, span);
  if (!cursor) return;
  context.globalAlpha = 0.15;
  context.fillStyle = colour("text");
  context.fillRect(cursor.left, HEADROOM, Math.max(2, cursor.right - cursor.left), pen.floor - HEADROOM);
}
