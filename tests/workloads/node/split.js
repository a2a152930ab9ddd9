// SPDX-License-Identifier: GPL-2.0-or-later
// node split.js: prints "ready" once it is warm, and runs until it is killed.
//
// Truth: fifty, thirty and twenty take those shares of the CPU time. Each goes by the clock, since
// V8 does not compile equal loops equally well.

function cpuMs() {
  const usage = process.cpuUsage();
  return (usage.user + usage.system) / 1e3;
}

function fifty(end, steps, state) {
  while (cpuMs() < end) {
    for (let i = 0; i < steps; i++) state = (Math.imul(state, 1664525) + i) | 0;
  }
  return state;
}

function thirty(end, steps, state) {
  while (cpuMs() < end) {
    for (let i = 0; i < steps; i++) state = (Math.imul(state, 1664525) + i) | 0;
  }
  return state;
}

function twenty(end, steps, state) {
  while (cpuMs() < end) {
    for (let i = 0; i < steps; i++) state = (Math.imul(state, 1664525) + i) | 0;
  }
  return state;
}

// Reading the clock is slow on a busy machine, so it is done seldom. Unoptimized code is slow too.
const stepsPerCheck = /--jitless|--max-opt/.test(process.execArgv) ? 2e5 : 4e6;
const spent = [0, 0, 0];

// The function that is furthest behind its share runs for a few milliseconds.
function turn() {
  const progress = [spent[0] / 50, spent[1] / 30, spent[2] / 20];
  const next = progress.indexOf(Math.min(...progress));
  const start = cpuMs();
  globalThis.sink = [fifty, thirty, twenty][next](start + 5, stepsPerCheck, 1);
  spent[next] += cpuMs() - start;
}

while (spent[0] < 100) turn();
require("fs").writeSync(1, "ready\n");
for (;;) turn();
