// SPDX-License-Identifier: GPL-2.0-or-later
// node names.mjs: prints "ready", and runs functions of every kind in turn until it is killed.
//
// Truth: before that, it prints a JSON list with the name, the file and the first line of each.
// The lines are from V8's own stack traces.

import fs from "fs";
import { fileURLToPath } from "url";
import vm from "vm";
import { isMainThread, Worker } from "worker_threads";

const truth = [];
let isListing = true;

// Each function calls this on its first line.
globalThis.work = (name) => {
  if (!isListing) return JSON.stringify(Array(3000).fill(0.1));
  const holder = {};
  Error.prepareStackTrace = (_, sites) => sites[1];
  Error.captureStackTrace(holder);
  const site = holder.stack;
  const file = site.getScriptNameOrSourceURL() ?? "";
  truth.push([name, file.startsWith("file:") ? fileURLToPath(file) : file, site.getLineNumber()]);
};

class Cart {
  constructor() { globalThis.work("Cart"); }
  total() { globalThis.work("total"); }
  get size() { return globalThis.work("get size"); }
}
const shop = {};
shop.open = function () { globalThis.work("shop.open"); };
const arrow = () => { globalThis.work("arrow"); };
function café() { globalThis.work("café"); }
function 合計() { globalThis.work("合計"); }
function* generator() { globalThis.work("generator"); yield; }
function inWorker() { globalThis.work("inWorker"); }

function compile(name, filename, before, options = {}) {
  return vm.runInThisContext(`${before}(function ${name}() { work("${name}"); })`,
    { filename, ...options });
}

// With this many variables that a closure uses, a scope has another layout.
const variables = Array.from({ length: 100 }, (_, i) => `v${i}`).join();

const functions = [
  () => { const cart = new Cart(); cart.total(); return cart.size; },
  shop.open, arrow, café, 合計, () => generator().next(),
  () => { globalThis.work("(anonymous)"); },
  () => { globalThis.work("(anonymous)"); },
  compile("inBundle", "/bundle.js", "// a line of a long file\r\n".repeat(40000)),
  compile("inWideText", "/wide.js", "// \u0a0a\u0a41 上\n".repeat(3000)),
  compile("shifted", "/page.html", "\n\n", { lineOffset: 100 }),
  compile("joined", `/a/name/that/is/joined/${process.pid}/from/three/strings.js`, ""),
  compile("sliced", "..../a/name/that/is/a/slice.js".slice(4), ""),
  vm.runInThisContext(`(function crowded() { work("crowded"); let ${variables};
    return () => [${variables}]; })`, "/crowded.js"),
  (0, eval)('\n(function evaluated() { work("evaluated"); })'),
  (0, eval)('(function labelled() { work("labelled"); })\n//# sourceURL=/labelled.js'),
];

if (isMainThread) {
  for (const run of [...functions, inWorker]) run();
  fs.writeSync(1, `${JSON.stringify(truth)}\n`);
  isListing = false;
  new Worker(new URL(import.meta.url)).on("message", () => {
    fs.writeSync(1, "ready\n");
    for (;;) for (const run of functions) run();
  });
} else {
  isListing = false;
  (await import("worker_threads")).parentPort.postMessage("running");
  for (const cell = new Int32Array(new SharedArrayBuffer(4)); ;) {
    inWorker();
    Atomics.wait(cell, 0, 0, 2);
  }
}
