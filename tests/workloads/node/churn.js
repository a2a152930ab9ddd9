// SPDX-License-Identifier: GPL-2.0-or-later
// node --expose-gc churn.js: prints "ready", and makes and frees functions until it is killed.
//
// Truth: generation N is the script genN.js. Its function outerN begins on line N % 50 + 1, and
// calls innerN, which begins on the next line. innerN counts for a while, and then deflates if N is
// even and computes a SHA-512 if it is odd. No generation outlives the next few.

const crypto = require("crypto");
const vm = require("vm");
const zlib = require("zlib");

const data = crypto.randomBytes(30000);
globalThis.even = () => zlib.deflateSync(data);
globalThis.odd = () => {
  const hash = crypto.createHash("sha512");
  for (let i = 0; i < 12; i++) hash.update(data);
};

function generation(n) {
  const source = `${"\n".repeat(n % 50)}(function outer${n}() {
    const inner${n} = () => {
      for (let i = 0; i < 2000; i++) globalThis.sink = (i * ${n}) & 0xffff;
      ${n % 2 ? "odd" : "even"}();
    };
    inner${n}();
  })`;
  vm.runInThisContext(source, { filename: `/generated/scripts/gen${n}.js` })();
}

require("fs").writeSync(1, "ready\n");
for (let n = 0; ; n++) {
  generation(n);
  if (n % 16 === 0) globalThis.gc();
}
