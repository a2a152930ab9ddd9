// SPDX-License-Identifier: GPL-2.0-or-later
// node waits.js: prints "ready", and runs until it is killed.
//
// Truth: the main thread sleeps all the time: three quarters of it below `longNap`, and a quarter
// below `shortNap`. The C library, in which it sleeps, keeps no frame pointers.

const cell = new Int32Array(new SharedArrayBuffer(4));

function longNap() { Atomics.wait(cell, 0, 0, 30); }
function shortNap() { Atomics.wait(cell, 0, 0, 10); }

require("fs").writeSync(1, "ready\n");
for (;;) for (const nap of [longNap, shortNap]) nap();
