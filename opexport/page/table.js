// SPDX-License-Identifier: GPL-2.0-or-later
// The table of functions. Only the rows in sight are in the document.
import { byId, element, nameOf, onKeys, shareOf } from "./dom.js";
import { baseName, counted, formatCount, matcherFor } from "./format.js";

const ROW_HEIGHT = 26; // as in the style sheet
const ROWS_PER_PAGE = 15;

export class FunctionTable {
  constructor(onSelect) {
    Object.assign(this, { onSelect, view: byId("functions"), by: "self", reversed: false, selected: -1 });
    for (const column of byId("columns").children) column.addEventListener("click", () => this.sortBy(column.dataset.by));
    byId("filter").addEventListener("input", () => this.filter());
    this.view.addEventListener("scroll", () => this.render());
    onKeys(this.view, {
      ArrowUp: () => this.move(-1),
      ArrowDown: () => this.move(1),
      PageUp: () => this.move(-ROWS_PER_PAGE),
      PageDown: () => this.move(ROWS_PER_PAGE),
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      Enter: () => byId("reveal").click(),
    });
  }

  show(tree) {
    this.tree = tree;
    this.view.classList.toggle("without-stacks", !tree.hasStacks);
    this.all = [...tree.functions.keys()]
      .filter(fn => tree.functions[fn].role === "function" && tree.byFunction.total.count[fn]);
    this.sort();
  }

  select(fn) {
    const index = this.listed.indexOf(fn), { view } = this;
    this.selected = fn;
    if (index >= 0) {
      const y = index * ROW_HEIGHT;
      view.scrollTop = Math.min(y, Math.max(view.scrollTop, y + 2 * ROW_HEIGHT - view.clientHeight));
    }
    this.render();
  }

  move(rows) {
    const { listed } = this, index = listed.indexOf(this.selected) + rows;
    if (listed.length) this.onSelect(listed[Math.max(0, Math.min(index, listed.length - 1))]);
  }

  sortBy(by) {
    this.reversed = by === this.by && !this.reversed;
    this.by = by;
    this.sort();
  }

  sort() {
    const { functions, byFunction: { self, total } } = this.tree, { by } = this;
    const alphabetical = new Intl.Collator("en").compare;
    const first = {
      self: (a, b) => self.weight[b] - self.weight[a],
      total: (a, b) => total.weight[b] - total.weight[a],
      name: (a, b) => alphabetical(functions[a].name, functions[b].name),
      image: (a, b) => alphabetical(baseName(functions[a].path), baseName(functions[b].path)),
    }[by];
    const sign = this.reversed ? -1 : 1, ascending = (by === "name" || by === "image") !== this.reversed;
    this.all.sort((a, b) => sign * first(a, b) || total.weight[b] - total.weight[a] || a - b);
    for (const column of byId("columns").children) {
      if (column.dataset.by === by) column.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      else column.removeAttribute("aria-sort");
    }
    this.filter();
  }

  filter() {
    const { all, tree: { functions } } = this;
    try {
      const matches = matcherFor(byId("filter").value);
      this.listed = all.filter(fn => matches(functions[fn].name) || matches(baseName(functions[fn].path)));
      const part = this.listed.length < all.length ? `${formatCount(this.listed.length)} of ` : "";
      byId("listed").textContent = part + counted(all.length, "function");
    } catch (error) {
      this.listed = all;
      byId("listed").textContent = "Not a valid pattern";
    }
    byId("rows").style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.view.setAttribute("aria-rowcount", this.listed.length + 1);
    this.view.scrollTop = 0;
    this.render();
  }

  render() {
    const first = Math.max(0, Math.floor(this.view.scrollTop / ROW_HEIGHT) - ROWS_PER_PAGE);
    const shown = this.listed.slice(first, first + 3 * ROWS_PER_PAGE);
    byId("rows").replaceChildren(...shown.map((fn, i) => this.rowOf(fn, first + i)));
    this.view.setAttribute("aria-activedescendant", shown.includes(this.selected) ? `function-${this.selected}` : "");
  }

  rowOf(fn, index) {
    const { functions, byFunction: { self, total }, whole } = this.tree, { name, path } = functions[fn];
    const row = element("div", "row",
      shareOf(self.count[fn], self.weight[fn], whole), shareOf(total.count[fn], total.weight[fn], whole),
      nameOf(functions[fn]), element("span", "image quiet", baseName(path)));
    for (const cell of row.children) cell.setAttribute("role", "gridcell");
    row.id = `function-${fn}`;
    row.title = `${name}\n${path}`;
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.setAttribute("role", "row");
    row.setAttribute("aria-rowindex", index + 2);
    row.setAttribute("aria-selected", fn === this.selected);
    row.addEventListener("click", () => this.onSelect(fn));
    return row;
  }
}
