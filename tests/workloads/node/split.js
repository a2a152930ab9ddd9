// SPDX-License-Identifier: GPL-2.0-or-later
// node split.js: prints "ready" once it is warm, and runs until it is killed.
//
// Truth: fifty, thirty and twenty take those shares of the CPU time. They are called through an
// array, which keeps V8 from inlining them.

function fifty(rounds) {
  let state = 1;
  for (let i = 0; i < 5 * rounds; i++) state = (Math.imul(state, 1664525) + i) | 0;
  return state;
}

function thirty(rounds) {
  let state = 1;
  for (let i = 0; i < 3 * rounds; i++) state = (Math.imul(state, 1664525) + i) | 0;
  return state;
}

function twenty(rounds) {
  let state = 1;
  for (let i = 0; i < 2 * rounds; i++) state = (Math.imul(state, 1664525) + i) | 0;
  return state;
}

function turn() {
  const rounds = 10000 + Math.floor(Math.random() * 20000);
  for (const work of [fifty, thirty, twenty]) globalThis.sink = work(rounds);
}

for (const end = Date.now() + 200; Date.now() < end;) turn();
require("fs").writeSync(1, "ready\n");
for (;;) turn();
