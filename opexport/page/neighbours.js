// SPDX-License-Identifier: GPL-2.0-or-later
// The selected function, with its callers and callees.
import { button, byId, element, nameOf, shareOf } from "./dom.js";
import { formatCount, formatPercent } from "./format.js";
import { ROOT } from "./tree.js";

const MAX_NEIGHBOURS = 200;

function listNeighbours(list, tree, sums, onSelect, nothing) {
  const found = [...tree.functions.keys()].filter(fn => fn !== ROOT && sums.count[fn])
    .sort((a, b) => sums.weight[b] - sums.weight[a]);
  const items = found.slice(0, MAX_NEIGHBOURS).map(fn => {
    const { name, path } = tree.functions[fn];
    const follow = () => {
      onSelect(fn);
      // Selecting a function rebuilt the list and removed the clicked button, so move the focus.
      (list.querySelector("button") || byId("reveal")).focus({ preventScroll: true });
    };
    const link = button("", follow, shareOf(sums.count[fn], sums.weight[fn], tree.whole), nameOf(tree.functions[fn]));
    link.title = `${name}\n${path}`;
    return element("li", "", link);
  });
  const unlisted = found.length - items.length;
  if (unlisted || !found.length) items.push(element("li", "quiet", unlisted ? `and ${formatCount(unlisted)} more` : nothing));
  list.replaceChildren(...items);
}

export function showNeighbours(tree, fn, onSelect) {
  const { name, path } = tree.functions[fn], { self, total } = tree.byFunction;
  byId("selected-name").textContent = name;
  byId("selected-facts").replaceChildren(element("div", "", path),
    `${formatPercent(self.weight[fn], tree.whole)} self · ${formatPercent(total.weight[fn], tree.whole)} inclusive`);
  byId("callers-heading").textContent = tree.hasStacks ? "Callers" : "Applications";
  listNeighbours(byId("callers"), tree, tree.callersOf(fn), onSelect, "None");
  listNeighbours(byId("callees"), tree, tree.calleesOf(fn), onSelect,
    tree.hasStacks ? "None was sampled" : "Record with operf -g or opcontrol --callgraph to see calls.");
}
