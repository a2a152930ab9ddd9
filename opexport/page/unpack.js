// SPDX-License-Identifier: GPL-2.0-or-later
// Decodes the packed parts of the profile. The files of opexport/html give their layouts.

export async function inflate(base64) {
  const text = atob(base64), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export class Varints {
  constructor(bytes) {
    Object.assign(this, { bytes, at: 0 });
  }

  // Weights pass 32 bits, where JavaScript's shifts end, so this multiplies.
  next() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  nextSigned() {
    const value = this.next();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  take(count, Type = Uint32Array) {
    const values = new Type(count);
    for (let i = 0; i < count; i++) values[i] = this.next();
    return values;
  }
}

// Frame 0 is the root. A frame's parent comes before it.
export function readFrames(varints) {
  const size = varints.next() + 1;
  const parent = new Uint32Array(size), depth = new Uint32Array(size), fn = new Uint32Array(size);
  for (let frame = 1; frame < size; frame++) {
    let above = frame - 1;
    for (let steps = varints.next(); steps > 0; steps--) above = parent[above];
    parent[frame] = above;
    depth[frame] = depth[above] + 1;
  }
  fn.set(varints.take(size - 1), 1);
  return { parent, depth, fn };
}

function readColumn(varints, weighted) {
  const size = varints.next(), period = varints.next();
  const rows = varints.take(size), counts = varints.take(size, Float64Array), weights = new Float64Array(size);
  for (let cell = 0; cell < size; cell++) {
    if (cell) rows[cell] += rows[cell - 1];
    weights[cell] = counts[cell] * period + varints.nextSigned();
  }
  return { rows, counts, weights: weighted ? weights : counts };
}

// Each row has a group and an item. Each column lists the rows that have samples in it.
export function readTable(varints, weighted) {
  const size = varints.next(), groups = varints.take(size), items = varints.take(size);
  for (let row = 1; row < size; row++) {
    if (!groups[row]) items[row] += items[row - 1];
    groups[row] += groups[row - 1];
  }
  return { size, groups, items, columns: Array.from({ length: varints.next() }, () => readColumn(varints, weighted)) };
}
