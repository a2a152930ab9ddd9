// SPDX-License-Identifier: GPL-2.0-or-later
// Sums of samples. There are many, so they lie side by side in one typed array.

// `runnable` is the part of the weight that waited for a CPU. In a comparison `count` and `weight`
// are the new side's, and the sums of squared weights tell how noisy each side is.
const FIELDS = ["count", "weight", "runnable", "oldCount", "oldWeight", "squares", "oldSquares"];
export const [COUNT, WEIGHT, RUNNABLE, OLD_COUNT, OLD_WEIGHT, SQUARES, OLD_SQUARES] = FIELDS.keys();

// Only the fields that `event` needs take room.
export function fieldCountOf(event) {
  return event.accounts.length > 1 ? FIELDS.length : event.waiting ? RUNNABLE + 1 : WEIGHT + 1;
}

export class Tallies {
  constructor(size, stride) {
    Object.assign(this, { stride, values: new Float64Array(size * stride) });
  }

  add(index, from, fromIndex) {
    const { stride, values } = this;
    for (let field = 0; field < stride; field++) values[index * stride + field] += from.values[fromIndex * stride + field];
  }

  field(index, field) {
    return field < this.stride ? this.values[index * this.stride + field] : 0;
  }

  has(index) {
    return this.field(index, COUNT) > 0 || this.field(index, OLD_COUNT) > 0;
  }

  // The weight on both sides together.
  size(index) {
    return this.field(index, WEIGHT) + this.field(index, OLD_WEIGHT);
  }

  // One sum as an object, which has every field.
  get(index) {
    const tally = {};
    FIELDS.forEach((name, field) => {
      tally[name] = this.field(index, field);
    });
    return tally;
  }
}
