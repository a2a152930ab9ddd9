// SPDX-License-Identifier: GPL-2.0-or-later
// One event's distinct stacks, spelt out. Stack `s` has the functions from `fns[start[s]]` up to
// `fns[start[s + 1]]`, outermost first. The first is its root: a program, or another owner.

export class Stacks {
  constructor(profile, event) {
    const { size, groups, items } = event.stacks, { frames, origins, functions } = profile;
    // Beside real stacks, an image would look like a caller, so such samples get a frame that says what they are.
    const isMarked = stack => event.hasStacks && origins[groups[stack]].stack === "none";
    const start = new Uint32Array(size + 1);
    for (let stack = 0; stack < size; stack++) start[stack + 1] = start[stack] + 1 + isMarked(stack) + frames.depth[items[stack]];
    const fns = new Uint32Array(start[size]);
    for (let stack = 0; stack < size; stack++) {
      let at = start[stack + 1];
      for (let frame = items[stack]; frame; frame = frames.parent[frame]) fns[--at] = frames.fn[frame];
      if (isMarked(stack)) fns[--at] = functions.withoutStack;
    }
    Object.assign(this, { profile, event, size, start, fns });
  }

  originOf(stack) {
    return this.profile.origins[this.event.stacks.groups[stack]];
  }

  leafOf(stack) {
    return this.fns[this.start[stack + 1] - 1];
  }

  // `kind` is a key of ROOT_TITLES.
  setRoots(kind) {
    if (kind === this.roots) return;
    this.roots = kind;
    for (let stack = 0; stack < this.size; stack++) this.fns[this.start[stack]] = this.originOf(stack)[kind];
  }
}
