// SPDX-License-Identifier: GPL-2.0-or-later
// Ties the views together. They change only the address, and the page then shows what that says.
import { showAccounting } from "./accounting.js";
import { Address } from "./address.js";
import { Details } from "./details.js";
import { byId, copyOnClick } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { showExport, showHeading } from "./heading.js";
import { countTests, makeJudges } from "./noise.js";
import { readProfile } from "./profile.js";
import { Samples } from "./samples.js";
import { findSpan } from "./span.js";
import { Stacks } from "./stacks.js";
import { makeSwitches } from "./switches.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { CallTree } from "./tree.js";

// What Esc undoes, one at a time: first what belongs to the part of the page that has the focus.
const ESCAPES = [
  { within: "#flame-view", changes: { zoom: "", skip: "" } },
  { within: "#search", changes: { search: "" } },
  { within: "#table", changes: { filter: "" } },
  { within: "#timeline", changes: { since: "", until: "" } },
  { within: "#timeline", changes: { axis: "" } },
];

class Page {
  constructor(profile) {
    const address = new Address(() => this.show());
    Object.assign(this, { profile, address, stacks: new Map(), switches: makeSwitches(address, profile) });
    this.timeline = new Timeline(address, profile.slices);
    this.flames = new FlameGraph(address);
    this.table = new FunctionTable(address);
    this.details = new Details(address);
    const everything = { span: null, state: "", roots: "program" };
    if (profile.comparing) this.tests = countTests(profile.events.map(event => new Samples(this.stacksOf(event), everything)));
    showExport(profile);
    copyOnClick(byId("copy-selection"), () => byId("selection").textContent);
    byId("reveal").addEventListener("click", () => this.flames.reveal(this.table.selected));
    document.addEventListener("keydown", event => this.takeKey(event));
  }

  stacksOf(event) {
    if (!this.stacks.has(event)) this.stacks.set(event, new Stacks(this.profile, event));
    return this.stacks.get(event);
  }

  // Summing the samples is the costly step, so it is done again only if they change.
  chooseSamples() {
    const { profile, switches, address: { view } } = this, key = switches.event.show();
    const event = profile.events.find(other => other.key === key);
    const choice = {
      span: findSpan(profile.slices, view.since, view.until),
      state: switches.state.show(event.waiting),
      roots: switches.roots.show(),
    };
    if (JSON.stringify([key, choice]) === this.choice) return;
    this.choice = JSON.stringify([key, choice]);
    this.samples = new Samples(this.stacksOf(event), choice);
    this.judges = profile.comparing ? makeJudges(this.samples, this.tests) : null;
    showHeading(this.samples, this.judges);
    showAccounting(profile, event);
  }

  chooseTree() {
    const { switches, samples, tree } = this;
    const shape = { bottomUp: switches.direction.show() === "bottom-up", widths: switches.widths.show(this.profile.comparing) };
    if (!tree || tree.samples !== samples || JSON.stringify(shape) !== this.shape) this.tree = new CallTree(samples, shape);
    this.shape = JSON.stringify(shape);
  }

  show() {
    this.chooseSamples();
    this.chooseTree();
    const { samples, judges } = this, selected = this.table.show(samples, judges);
    this.timeline.show(samples);
    this.flames.show(this.tree, judges, selected);
    this.details.show(samples, judges, selected);
  }

  takeKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") {
      const { view } = this.address, open = ESCAPES.filter(({ changes }) => Object.keys(changes).some(key => view[key]));
      const chosen = open.find(({ within }) => event.target.closest(within)) || open[0];
      event.preventDefault();
      if (this.timeline.drag) this.timeline.cancelDrag();
      else if (chosen) this.address.go(chosen.changes);
    } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      byId("search").focus();
      byId("search").select();
    }
  }
}

async function start() {
  try {
    const profile = await readProfile(byId("profile").textContent);
    byId("page").hidden = false;
    new Page(profile).show();
    byId("status").hidden = true;
  } catch (error) {
    byId("page").hidden = true;
    byId("status").textContent = `The profile cannot be shown (${error.message}). If this file is incomplete, export it again.`;
    throw error;
  } finally {
    document.body.removeAttribute("aria-busy");
  }
}

start();
