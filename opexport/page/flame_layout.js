// SPDX-License-Identifier: GPL-2.0-or-later
// Lays out the flame graph as rows of boxes. Only the frames that are wide enough to see are visited.
//
// A box has a `node`, an `x` and a `width`. One that also has a `skip` is a strip: it stands for the
// children of its node from that index on, which are too narrow to draw.

export const FRAME_HEIGHT = 20;
const MIN_BOX_WIDTH = 1.5;
const MIN_STRIP_WIDTH = 6;
const READABLE_WIDTH = 60;

export function isStrip(box) {
  return box.skip !== undefined;
}

// The range of the tree's stacks that `box` stands for, and their width in the tree's terms.
export function extentOf(box) {
  if (!isStrip(box)) return box.node;
  const rest = box.node.children.slice(box.skip);
  return { begin: rest[0].begin, end: rest[rest.length - 1].end, size: rest.reduce((sum, child) => sum + child.size, 0) };
}

function addChildren(tree, box, scale, right, row) {
  const { node } = box, children = tree.childrenOf(node);
  for (let index = box.skip || 0, x = box.x; index < children.length; index++) {
    const width = children[index].size * scale;
    if (width < MIN_BOX_WIDTH || x + width > right + 0.01) {
      const strip = { node, skip: index, x };
      strip.width = Math.min(Math.max(extentOf(strip).size * scale, MIN_STRIP_WIDTH), box.x + box.width - x);
      row.push(strip);
      return;
    }
    row.push({ node: children[index], x, width });
    x += width;
  }
}

// `top` is the box to zoom in on. If it is a strip, its frames are made wide enough to read, even if
// only some then fit. The others go in a new strip, so zooming in on strips reaches every frame.
export function layOut(tree, top, width) {
  const first = { ...top, x: 0, width }, fitting = width / (extentOf(top).size || 1);
  const readable = Math.min(READABLE_WIDTH, width / 4);
  const scale = isStrip(top) ? Math.max(fitting, readable / top.node.children[top.skip].size) : fitting;
  const rows = [[first]];
  for (const row of rows) {
    const below = [];
    for (const box of row) {
      if (box === first) addChildren(tree, box, scale, scale > fitting ? width - 2 * readable : width, below);
      else if (!isStrip(box)) addChildren(tree, box, scale, Infinity, below);
    }
    if (below.length) rows.push(below);
  }
  return rows;
}
