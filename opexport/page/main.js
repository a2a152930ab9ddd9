// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the profile that opexport/formats/html.c wrote into the page, and ties the views together.
import { button, byId } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showNeighbours } from "./neighbours.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { CallTree, ROOT } from "./tree.js";

// Only a role of "function" is code. The others group it: "application", "image" and "cut".
function functionsOf({ places, functions }) {
  return [
    { name: "all", role: "root", kind: "group", path: "" },
    ...functions.map(([name, place]) => ({ name, ...places[place] })),
  ];
}

class Page {
  constructor(profile) {
    Object.assign(this, { profile, functions: functionsOf(profile), trees: new Map(), selected: ROOT });
    this.flames = new FlameGraph(fn => this.select(fn));
    this.table = new FunctionTable(fn => this.select(fn));
    this.timeline = new Timeline();
    byId("events").hidden = profile.events.length < 2;
    byId("events").append(...profile.events.map(event => button("", () => this.show(event), event.key)));
    byId("reveal").addEventListener("click", () => this.flames.reveal(this.selected));
    document.addEventListener("keydown", event => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      byId("search").focus();
    });
  }

  show(event) {
    if (!this.trees.has(event)) this.trees.set(event, new CallTree(event, this.functions));
    this.tree = this.trees.get(event);
    this.profile.events.forEach((other, i) => byId("events").children[i].setAttribute("aria-pressed", other === event));
    showSummary(this.profile, this.tree);
    this.timeline.show(event);
    this.flames.show(this.tree);
    this.table.show(this.tree);
    this.select(this.table.listed.includes(this.selected) ? this.selected : this.table.listed[0] || ROOT);
  }

  select(fn) {
    this.selected = fn;
    this.flames.select(fn);
    this.table.select(fn);
    showNeighbours(this.tree, fn, next => this.select(next));
  }
}

function start() {
  const profile = JSON.parse(byId("profile").textContent);
  new Page(profile).show(profile.events.find(event => event.accounting.shown) || profile.events[0]);
}

start();
