// SPDX-License-Identifier: GPL-2.0-or-later
// shop.js SECONDS: keep total() busy for that long.
let sum = 1;

function total() {
  for (let price = 0; price < 2000000; price++)
    sum = (sum * 31 + price % 7) | 0;
}

function main(seconds) {
  const until = Date.now() + seconds * 1000;

  console.log("ready");
  while (Date.now() < until)
    total();
}

main(Number(process.argv[2]));
