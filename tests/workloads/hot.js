// SPDX-License-Identifier: GPL-2.0-or-later
// node --perf-basic-prof hot.js (or --perf-prof)
//
// Truth: after start-up, 70% of the CPU time is in JIT-compiled hotA and 30% in hotB; 2 s in all.

function hotA(rounds) {
  let state = 1;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state, 1664525) + i) | 0;
  return state;
}

function hotB(rounds) {
  let state = 2;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state, 22695477) + i) | 0;
  return state;
}

function cpuMs() {
  const usage = process.cpuUsage();
  return (usage.user + usage.system) / 1e3;
}

function burn(hot, ms) {
  const end = cpuMs() + ms;
  while (cpuMs() < end) globalThis.sink = hot(3e6);
}

burn(hotA, 1400);
burn(hotB, 600);
