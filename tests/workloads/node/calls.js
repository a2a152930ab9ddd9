// SPDX-License-Identifier: GPL-2.0-or-later
// node --no-turbo-inlining calls.js: prints "ready", and runs until it is killed.
//
// Truth: `top` calls `left` and `right`, which call only `leftLeaf` and `rightLeaf`. The leaves are
// so short that most of their time goes on building and dropping their frames. `rightLeaf` is given
// more arguments than it declares, which takes another way out.

function leftLeaf(n) { return n + 1; }
function rightLeaf(n) { return n + 1; }

function left() {
  for (let n = 0; n < 20000;) n = leftLeaf(n);
}

function right() {
  for (let n = 0; n < 20000;) n = rightLeaf(n, 1, 2);
}

function top() {
  left();
  right();
}

for (const end = Date.now() + 300; Date.now() < end;) top();
require("fs").writeSync(1, "ready\n");
for (;;) top();
