// SPDX-License-Identifier: GPL-2.0-or-later
// The tree of the flame graph, from the roots down or from the sampled functions up. A node's
// children are found only when they are asked for, so the cost follows what is drawn.
//
// A node stands for the stacks in `order` from its `begin` up to its `end`. They share their first
// `depth` functions, of which the last is its `fn`.

// What the width of a frame is, for each choice that a comparison offers.
const WIDTHS = {
  both: tally => tally.weight + tally.oldWeight,
  old: tally => tally.oldWeight,
  new: tally => tally.weight,
};

export class CallTree {
  constructor(samples, { bottomUp, widths }) {
    Object.assign(this, { samples, bottomUp, widthOf: WIDTHS[widths], order: samples.present.slice() });
    this.root = this.makeNode(null, samples.profile.functions.root, samples.whole);
    Object.assign(this.root, { begin: 0, end: this.order.length });
    // This scratch array has a child's number plus 1 for each function, while one node is expanded.
    this.childNumbers = new Uint32Array(samples.functions.length);
  }

  makeNode(parent, fn, total) {
    return { parent, fn, total, depth: parent ? parent.depth + 1 : 0, size: this.widthOf(total), children: null };
  }

  // The function that follows the first `depth` of `stack`, or -1 if it ends there.
  functionAt(stack, depth) {
    const { start, fns } = this.samples.stacks;
    if (start[stack] + depth >= start[stack + 1]) return -1;
    return fns[this.bottomUp ? start[stack + 1] - 1 - depth : start[stack] + depth];
  }

  // The widest first. This also gives `node` its `self`.
  childrenOf(node) {
    if (node.children) return node.children;
    const { samples, childNumbers } = this, stacks = this.order.slice(node.begin, node.end);
    const fns = [-1], lengths = [0], numbers = new Uint32Array(stacks.length);
    for (let i = 0; i < stacks.length; i++) {
      const fn = this.functionAt(stacks[i], node.depth);
      if (fn >= 0 && !childNumbers[fn]) {
        childNumbers[fn] = fns.push(fn) - 1;
        lengths.push(0);
      }
      numbers[i] = fn < 0 ? 0 : childNumbers[fn];
      lengths[numbers[i]]++;
    }
    const sums = samples.newTallies(fns.length);
    for (let i = 0; i < stacks.length; i++) sums.add(numbers[i], samples.byStack, stacks[i]);
    const children = fns.slice(1).map((fn, i) => this.makeNode(node, fn, sums.get(i + 1))).sort((a, b) => b.size - a.size);
    // The stacks that end here stay first, and each child's follow in the children's order.
    const places = [node.begin];
    let end = node.begin + lengths[0];
    for (const child of children) {
      places[childNumbers[child.fn]] = child.begin = end;
      child.end = end += lengths[childNumbers[child.fn]];
      childNumbers[child.fn] = 0;
    }
    for (let i = 0; i < stacks.length; i++) this.order[places[numbers[i]]++] = stacks[i];
    node.self = sums.get(0);
    node.children = children.filter(child => child.size > 0);
    return node.children;
  }

  // The nodes from the root to `node`.
  pathTo(node) {
    const path = [];
    for (let at = node; at; at = at.parent) path.push(at);
    return path.reverse();
  }

  // Follow the functions of `path` from the root, for as long as they have samples.
  follow(path) {
    let node = this.root;
    for (const fn of path) {
      const child = this.childrenOf(node).find(other => other.fn === fn);
      if (!child) break;
      node = child;
    }
    return node;
  }

  // For each stack, the depth of its last function that is marked in `wanted`, or 0 if none is.
  findMatches(wanted) {
    const { start, fns, size } = this.samples.stacks, depths = new Uint32Array(size);
    for (const stack of this.order) {
      for (let at = start[stack]; at < start[stack + 1]; at++) {
        if (!wanted[fns[at]]) continue;
        depths[stack] = Math.max(depths[stack], this.bottomUp ? start[stack + 1] - at : at - start[stack] + 1);
      }
    }
    return depths;
  }

  // Sum the stacks of a node, or of a range of siblings, that have a match at `depth` or beyond.
  sumMatches({ begin, end }, depths, depth = 1) {
    const sum = this.samples.newTallies(1);
    for (let at = begin; at < end; at++) {
      if (depths[this.order[at]] >= depth) sum.add(0, this.samples.byStack, this.order[at]);
    }
    return sum.get(0);
  }

  widestNodeOf(fn) {
    const depths = this.findMatches(this.samples.functions.map((_, other) => other === fn));
    let best = this.root;
    for (const waiting = [this.root]; waiting.length;) {
      const node = waiting.pop(), toBeat = best === this.root ? 0 : best.size;
      if (node.size <= toBeat || this.widthOf(this.sumMatches(node, depths, node.depth || 1)) <= toBeat) continue;
      if (node.fn === fn) best = node;
      else for (const child of this.childrenOf(node).slice().reverse()) waiting.push(child);
    }
    return best;
  }
}
