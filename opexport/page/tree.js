// SPDX-License-Identifier: GPL-2.0-or-later
// One event's call tree, in typed arrays. Nodes are numbered depth first with the heaviest child
// first, so the subtree of `node` is the range from `node` up to `end[node]`. Node 0 is the root.

// The index of the root in the list of functions.
export const ROOT = 0;

class Tallies {
  constructor(size) {
    this.count = new Float64Array(size);
    this.weight = new Float64Array(size);
  }

  add(index, from, fromIndex) {
    this.count[index] += from.count[fromIndex];
    this.weight[index] += from.weight[fromIndex];
  }
}

// For each node after the root, `numbers` has how far back its parent is, its function, its own
// samples and, unless those are none, their weight.
function unpack(numbers, size, weighted) {
  const parent = new Int32Array(size), fn = new Int32Array(size);
  const self = new Tallies(size), total = new Tallies(size);
  for (let node = 1, at = 0; node < size; node++) {
    parent[node] = node - numbers[at++];
    fn[node] = numbers[at++];
    const count = numbers[at++], weight = count ? numbers[at++] : 0;
    self.count[node] = count;
    self.weight[node] = weighted ? weight : count;
  }
  const extent = new Int32Array(size).fill(1);
  for (let node = size - 1; node > 0; node--) {
    total.add(node, self, node);
    total.add(parent[node], total, node);
    extent[parent[node]] += extent[node];
  }
  return { parent, fn, self, total, extent };
}

// The depth-first number of each node.
function placesOf({ parent, total, extent }) {
  const size = parent.length;
  const firstChild = new Int32Array(size), sibling = new Int32Array(size), place = new Int32Array(size);
  for (let node = size - 1; node > 0; node--) {
    sibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  for (let node = 0; node < size; node++) {
    const children = [];
    for (let child = firstChild[node]; child; child = sibling[child]) children.push(child);
    if (children.length > 1) children.sort((a, b) => total.weight[b] - total.weight[a]);
    let next = place[node] + 1;
    for (const child of children) {
      place[child] = next;
      next += extent[child];
    }
  }
  return place;
}

export class CallTree {
  constructor(event, functions) {
    const size = event.node_count;
    const given = unpack(event.nodes, size, event.weight > 0), place = placesOf(given);
    Object.assign(this, {
      event, functions, size,
      hasStacks: event.accounting.whole_stacks + event.accounting.cut_stacks > 0,
      parent: new Int32Array(size), end: new Int32Array(size), fn: new Int32Array(size),
      self: new Tallies(size), total: new Tallies(size),
    });
    for (let from = 0; from < size; from++) {
      const node = place[from];
      this.parent[node] = place[given.parent[from]];
      this.end[node] = node + given.extent[from];
      this.fn[node] = given.fn[from];
      this.self.add(node, given.self, from);
      this.total.add(node, given.total, from);
    }
    this.whole = this.total.weight[0];
    this.byFunction = { self: new Tallies(functions.length), total: this.sumOnce(node => this.fn[node]) };
    for (let node = 0; node < size; node++) this.byFunction.self.add(this.fn[node], this.self, node);
  }

  // Add each node's total to the function that `keyOf` gives it, or to none for -1. A node below
  // another with the same key is passed over, so recursion counts once.
  sumOnce(keyOf) {
    const sums = new Tallies(this.functions.length), countedUpTo = new Int32Array(this.functions.length);
    for (let node = 0; node < this.size; node++) {
      const key = keyOf(node);
      if (key < 0 || node < countedUpTo[key]) continue;
      countedUpTo[key] = this.end[node];
      sums.add(key, this.total, node);
    }
    return sums;
  }

  callersOf(fn) {
    return this.sumOnce(node => {
      if (this.fn[node] !== fn) return -1;
      const above = this.parent[node];
      // A sample without a stack is under its image. Skip that node, to reach the application.
      return this.fn[this.functions[this.fn[above]].role === "image" ? this.parent[above] : above];
    });
  }

  calleesOf(fn) {
    return this.sumOnce(node => this.fn[this.parent[node]] === fn ? this.fn[node] : -1);
  }

  // Sum the samples under `top` whose stack, from `top` down, has a function marked in `wanted`.
  matching(wanted, top) {
    const sum = { count: 0, weight: 0 };
    for (let node = top; node < this.end[top];) {
      if (wanted[this.fn[node]]) {
        sum.count += this.total.count[node];
        sum.weight += this.total.weight[node];
        node = this.end[node];
      } else {
        node++;
      }
    }
    return sum;
  }

  heaviestNodeOf(fn) {
    let best = 0;
    for (let node = 1; node < this.size; node++) {
      if (this.fn[node] === fn && (!best || this.total.weight[node] > this.total.weight[best])) best = node;
    }
    return best;
  }

  pathTo(node) {
    const path = [node];
    for (let at = node; at; at = this.parent[at]) path.push(this.parent[at]);
    return path.reverse();
  }
}
