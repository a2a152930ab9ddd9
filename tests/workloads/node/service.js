// SPDX-License-Identifier: GPL-2.0-or-later
// node service.js: prints "ready", and then does what a web service does until it is killed.
//
// Truth: nearly all of the main thread's time is below `handler`, which reaches zlib through
// `compress`, and the kernel through `store`. `byPrice` is called back from a builtin, and `revive`
// from C++.

const crypto = require("crypto");
const fs = require("fs");
const zlib = require("zlib");

class Cart {
  constructor(count) {
    this.items = Array.from({ length: count }, (_, i) => (
      { name: `item ${i}`, price: (i * 7919) % 1000 }));
  }

  total() {
    return this.items.reduce((sum, item) => sum + Math.sin(item.price), 0);
  }
}

// A bare subtraction would get too few samples for a test to rely on.
function byPrice(a, b) {
  let difference = a.price - b.price;
  for (let year = 1; year <= 10; year++) difference /= 1 + 1 / (year + 20);
  return difference;
}

function revive(key, value) {
  return key === "name" ? value.replace(/(\w+) (\d+)/, "$2 $1") : value;
}

function validate(cart) {
  try {
    throw new RangeError(`${cart.items.length} items`);
  } catch (error) {
    return error.message;
  }
}

function compress(text) {
  return zlib.gzipSync(text);
}

function store(bytes) {
  fs.writeFileSync("/dev/null", crypto.createHash("sha256").update(bytes).digest());
  return fs.readFileSync("/proc/self/stat");
}

async function handler() {
  const cart = new Cart(300);
  cart.items.sort(byPrice);
  await null;
  const text = JSON.stringify({ cart, total: cart.total(), note: validate(cart) });
  globalThis.sink = JSON.parse(text, revive);
  store(compress(text));
}

fs.writeSync(1, "ready\n");
(async function serve() {
  for (let i = 0; i < 10; i++) await handler();
  setImmediate(serve);
})();
