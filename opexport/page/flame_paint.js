// SPDX-License-Identifier: GPL-2.0-or-later
// Paints the rows of the flame graph that are in sight.
import { extentOf, FRAME_HEIGHT, isStrip } from "./flame_layout.js";
import { abbreviate, counted } from "./format.js";

const PADDING = 5;
const RUNNABLE_HEIGHT = 4;

export function labelOf({ tree }, box) {
  if (isStrip(box)) return counted(box.node.children.length - box.skip, "narrow frame");
  return tree.samples.functions[box.node.fn].name;
}

// Return the name of the box's colour, and its opacity.
function fillOf({ tree, wanted, matchDepths, judges }, box) {
  const { node } = box;
  if (wanted && !isStrip(box)) return [wanted[node.fn] ? "match" : "faded", 1];
  if (wanted) return [tree.widthOf(tree.sumMatches(extentOf(box), matchDepths, node.depth + 1)) ? "match" : "faded", 1];
  if (isStrip(box)) return ["others", 0.6];
  // The shade varies only to tell neighbouring frames apart. It carries no meaning.
  if (!judges) return [tree.samples.functions[node.fn].kind, 1 - (node.fn * 7 % 5) * 0.05];
  node.judged = node.judged || judges.frame(node.total);
  const { verdict, change } = node.judged;
  if (verdict === "noise") return ["group", 1];
  return [`${verdict}-fill`, 0.45 + 0.55 * Math.abs(change) / Math.max(node.total.weight, node.total.oldWeight)];
}

function paintLabel({ context, letterWidth }, name, box, y) {
  const room = Math.floor((box.width - 2 * PADDING) / letterWidth);
  if (room >= 3) context.fillText(abbreviate(name, room), box.x + PADDING, y + FRAME_HEIGHT / 2, box.width - PADDING);
}

function paintBox(pen, graph, box, y) {
  const { context, colour } = pen, { samples } = graph.tree, { node } = box;
  const [fill, opacity] = fillOf(graph, box), width = box.width > 3 ? box.width - 1 : Math.max(0.5, box.width - 0.5);
  const height = isStrip(box) && width < 50 ? FRAME_HEIGHT / 3 : FRAME_HEIGHT - 1;
  context.fillStyle = colour(fill);
  context.beginPath();
  context.roundRect(box.x, y, width, height, width > 8 ? 2.5 : 0);
  context.globalAlpha = opacity;
  context.fill();
  context.globalAlpha = 1;
  if (!isStrip(box) && node.total.runnable && !samples.state && !graph.judges) {
    context.fillStyle = colour("runnable");
    context.fillRect(box.x, y + height - RUNNABLE_HEIGHT, width * node.total.runnable / node.total.weight, RUNNABLE_HEIGHT);
  }
  context.fillStyle = context.strokeStyle = colour(fill === "faded" ? "quiet" : "text");
  if ((!isStrip(box) && node.fn === graph.selected && width > 8) || box === graph.cursor) {
    context.lineWidth = box === graph.cursor ? 2 : 1;
    context.stroke();
  }
  if (!isStrip(box) && samples.functions[node.fn].inlined) {
    for (let x = 2; x < width - 2; x += 4) context.fillRect(box.x + x, y + height - 2, 1.5, 1);
  }
  if (height > FRAME_HEIGHT / 2) paintLabel(pen, labelOf(graph, box), box, y);
}

// `graph` is the FlameGraph.
export function paintFlames(drawing, graph, scrolled) {
  const { context, height, style } = drawing;
  context.font = `12px ${style.getPropertyValue("--mono")}`;
  const pen = { ...drawing, letterWidth: context.measureText("m").width };
  graph.rows.forEach((row, depth) => {
    const y = depth * FRAME_HEIGHT - scrolled;
    if (y > -FRAME_HEIGHT && y < height) row.forEach(box => paintBox(pen, graph, box, y));
  });
}
