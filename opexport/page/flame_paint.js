// SPDX-License-Identifier: GPL-2.0-or-later
// Lays out and paints the frames of the flame graph. Only visible frames are visited.

export const FRAME_HEIGHT = 20;
const MIN_BOX_WIDTH = 1.5;
const PADDING = 5;

// Rows of boxes from left to right. A box covers the nodes from `node` up to `end`. It is `merged`
// if it stands for all of a parent's children that are too narrow to draw.
export function layOut(tree, top, width) {
  const scale = width / (tree.total.weight[top] || 1);
  const rows = [[{ node: top, end: tree.end[top], x: 0, width }]];
  for (const row of rows) {
    const below = [];
    for (const box of row.filter(({ merged }) => !merged)) {
      const right = box.x + box.width - tree.self.weight[box.node] * scale;
      for (let node = box.node + 1, x = box.x; node < box.end;) {
        const span = tree.total.weight[node] * scale, merged = span < MIN_BOX_WIDTH;
        const child = { node, end: merged ? box.end : tree.end[node], x, width: merged ? right - x : span, merged };
        below.push(child);
        x += span;
        node = child.end;
      }
    }
    if (below.length) rows.push(below);
  }
  return rows;
}

function fillOf({ tree, wanted }, box) {
  if (!wanted) return box.merged ? "group" : tree.functions[tree.fn[box.node]].kind;
  const last = box.merged ? box.end : box.node + 1;
  for (let node = box.node; node < last; node++) {
    if (wanted[tree.fn[node]]) return "match";
  }
  return "faded";
}

function paintLabel({ context, letterWidth }, name, box, y) {
  const room = Math.floor((box.width - 2 * PADDING) / letterWidth);
  if (room < 3) return;
  const label = name.length > room ? `${name.slice(0, room - 1)}…` : name;
  context.fillText(label, box.x + PADDING, y + FRAME_HEIGHT / 2, box.width - PADDING);
}

function paintBox(pen, view, box, y) {
  const { context, colour } = pen, { tree } = view;
  const fill = fillOf(view, box), height = FRAME_HEIGHT - 1;
  const width = box.width > 3 ? box.width - 1 : Math.max(0.5, box.width - 0.5);
  context.fillStyle = colour(fill);
  if (box.merged) {
    context.fillRect(box.x, y, width, height / 3);
    return;
  }
  context.beginPath();
  context.roundRect(box.x, y, width, height, width > 8 ? 2.5 : 0);
  // The shade varies only to tell neighbouring frames apart. It carries no meaning.
  context.globalAlpha = view.wanted ? 1 : 1 - (tree.fn[box.node] * 7 % 5) * 0.05;
  context.fill();
  context.globalAlpha = 1;
  context.fillStyle = context.strokeStyle = colour(fill === "faded" ? "quiet" : "text");
  if ((tree.fn[box.node] === view.selected && width > 8) || box.node === view.cursor) {
    context.lineWidth = box.node === view.cursor ? 2 : 1;
    context.stroke();
  }
  const { name, inlined } = tree.functions[tree.fn[box.node]];
  if (inlined) {
    for (let x = 2; x < width - 2; x += 4) context.fillRect(box.x + x, y + height - 2, 1.5, 1);
  }
  paintLabel(pen, name, box, y);
}

// `view` has the tree, the rows, the functions `wanted` by a search, the `selected` one and the
// node at the `cursor`.
export function paintFlames(drawing, view, scrolled) {
  const { context, height, style } = drawing;
  context.font = `12px ${style.getPropertyValue("--mono")}`;
  const pen = { ...drawing, letterWidth: context.measureText("m").width };
  view.rows.forEach((row, depth) => {
    const y = depth * FRAME_HEIGHT - scrolled;
    if (y > -FRAME_HEIGHT && y < height) row.forEach(box => paintBox(pen, view, box, y));
  });
}
