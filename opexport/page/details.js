// SPDX-License-Identifier: GPL-2.0-or-later
// The selected function, with its source lines, callers, callees and owners.
import { button, byId, copyOnClick, element } from "./dom.js";
import { changeCell, describeTally, shareCell } from "./figures.js";
import { baseName, formatCount, formatPercent, shorten } from "./format.js";
import { fitted, nameOf, placeOf, titleOf } from "./names.js";
import { ROOT_TITLES } from "./profile.js";

const MAX_LISTED = 200;
const LONGEST_HEADING = 100;

// Fill the list whose id is `id` with an item for each of `found`. Without any it shows `nothing`,
// or is hidden if that is empty.
function fillList(id, found, itemOf, nothing) {
  const items = found.slice(0, MAX_LISTED).map(itemOf), unlisted = found.length - items.length;
  if (unlisted || !found.length) items.push(element("li", "quiet", unlisted ? `and ${formatCount(unlisted)} more` : nothing));
  byId(id).replaceChildren(...items);
  byId(id).parentElement.hidden = !found.length && !nothing;
}

export class Details {
  constructor(address) {
    this.address = address;
    copyOnClick(byId("copy-name"), () => this.samples.functions[this.fn].name);
    byId("expand-name").addEventListener("click", () => this.showName(!this.expanded));
  }

  // `fn` is undefined if there is no function to show.
  show(samples, judges, fn) {
    if (samples === this.samples && fn === this.fn) return;
    Object.assign(this, { samples, judges, fn });
    const isEmpty = !samples.present.length;
    byId("details").hidden = fn === undefined;
    byId("no-details").hidden = fn !== undefined;
    byId("no-details").textContent = isEmpty ? "There is no function to show." : "No function matches the filter.";
    if (fn === undefined) return;
    const { hasStacks } = samples.event, { callers, callees, roots } = samples.neighboursOf(fn);
    this.showName(false);
    byId("selected-facts").replaceChildren(element("div", "quiet", placeOf(samples.functions[fn])),
      describeTally("Self", samples.self.get(fn), samples, judges && judges.self),
      hasStacks ? describeTally("Inclusive", samples.total.get(fn), samples, judges && judges.total) : "");
    byId("reveal").disabled = !samples.total.has(fn);
    this.showLines(samples.linesOf(fn));
    this.listNeighbours("callers", callers, "None");
    byId("callers").parentElement.hidden = !hasStacks;
    this.listNeighbours("callees", callees, hasStacks ? "None was sampled" :
      "These samples have no stacks. To see calls, record with operf -g or opcontrol --callgraph.");
    byId("owners-heading").textContent = ROOT_TITLES[samples.roots];
    this.listNeighbours("owners", roots, "");
  }

  showName(expanded) {
    const { name } = this.samples.functions[this.fn], toggle = byId("expand-name");
    this.expanded = expanded;
    byId("selected-name").textContent = expanded ? name : shorten(name, LONGEST_HEADING);
    toggle.hidden = name.length <= LONGEST_HEADING;
    toggle.textContent = expanded ? "Shorten" : "Expand";
    toggle.setAttribute("aria-expanded", expanded);
  }

  showLines(lines) {
    const { whole, profile } = this.samples;
    fillList("lines", lines, ({ file, line, code, self, total }) => {
      const own = self.count < total.count ? `${formatPercent(self.weight, whole.weight)} self` : "";
      const item = element("li", "", element("div", "entry", shareCell(total, this.samples),
        element("span", "named", fitted("name", `${baseName(file)}:${line}`), element("i", "quiet", own))),
      element("code", "", code || ""));
      item.title = `${file}:${line}`;
      return item;
    }, "");
    byId("lines-note").textContent = !profile.hasSource ? "opexport --source adds their text" :
      lines.some(line => line.isFileNewer) ? "The file is newer than the code that ran, so its text may differ" : "";
  }

  listNeighbours(id, sums, nothing) {
    const { samples, judges } = this;
    fillList(id, samples.ranked(sums), fn => {
      const entry = samples.functions[fn], tally = sums.get(fn);
      const content = [judges ? changeCell(judges.total(tally), samples) : shareCell(tally, samples), nameOf(entry)];
      const follow = () => {
        this.address.go({ function: entry.id });
        // Selecting a function rebuilt the list and removed the clicked button, so move the focus.
        (byId(id).querySelector("button") || byId("reveal")).focus({ preventScroll: true });
      };
      const item = entry.role === "function" ? button("entry", follow, ...content) : element("div", "entry", ...content);
      item.title = titleOf(entry);
      return element("li", "", item);
    }, nothing);
  }
}
