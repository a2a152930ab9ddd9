// SPDX-License-Identifier: GPL-2.0-or-later
// The table of functions. Only the rows in sight are in the document.
import { bindQuery, button, byId, element, onKeys } from "./dom.js";
import { counted, formatCount } from "./format.js";
import { readQuery } from "./match.js";
import { titleOf } from "./names.js";
import { columnsFor } from "./table_columns.js";

const ROW_HEIGHT = 26; // as in the style sheet
const ROWS_PER_PAGE = 15;

export class FunctionTable {
  constructor(address) {
    Object.assign(this, { address, view: byId("functions") });
    this.updateFilterBox = bindQuery("filter", address);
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

  // Show `samples`, and return the selected function: the address's, or else the first row's.
  show(samples, judges) {
    const { address } = this, { sort, filter } = address.view, query = `${address.isFromLink(filter)} ${filter}`;
    const isNew = samples !== this.samples, isNewOrder = isNew || sort !== this.sortShown;
    const isNewList = isNewOrder || query !== this.queryShown;
    Object.assign(this, { samples, sortShown: sort, queryShown: query });
    this.updateFilterBox();
    if (isNew) this.showColumns(columnsFor(samples, judges));
    if (isNewOrder) this.sort(sort);
    if (isNewList) this.filter(filter);
    const named = samples.profile.functions.byId.get(address.view.function);
    const selected = named !== undefined && samples.functions[named].role === "function" ? named : this.listed[0];
    if (!isNewList && selected !== this.selected) this.scrollTo(selected);
    this.selected = selected;
    this.render();
    return selected;
  }

  showColumns(columns) {
    this.columns = columns;
    byId("columns").replaceChildren(...columns.map(({ key, title, style, optional }) => {
      const sortBy = () => this.address.go({ sort: this.order === key ? `-${key}` : key });
      const header = element("div", `column ${style}-column${optional ? " optional" : ""}`, button("", sortBy, title));
      header.setAttribute("role", "columnheader");
      header.dataset.by = key;
      return header;
    }));
  }

  // `order` is a column's key, after a minus sign for the reverse of its usual order.
  sort(order) {
    const { samples, columns } = this, { functions, total } = samples;
    const named = columns.find(({ key }) => key === order.replace(/^-/, "")), reversed = Boolean(named) && order[0] === "-";
    const column = named || columns.find(({ key }) => key === "self"), alphabetical = new Intl.Collator("en").compare;
    const compare = (a, b) => column.size ? column.size(b) - column.size(a) : alphabetical(column.text(a), column.text(b));
    this.order = named ? order : column.key;
    this.all = [...functions.keys()].filter(fn => functions[fn].role === "function" && total.has(fn))
      .sort((a, b) => (reversed ? compare(b, a) : compare(a, b)) || total.size(b) - total.size(a) || a - b);
    for (const header of byId("columns").children) {
      if (header.dataset.by !== column.key) header.removeAttribute("aria-sort");
      else header.setAttribute("aria-sort", Boolean(column.size) === reversed ? "ascending" : "descending");
    }
  }

  filter(query) {
    const { all, samples: { functions } } = this, { matches, problem } = readQuery(query, this.address.isFromLink(query));
    this.listed = matches ? all.filter(fn => matches(functions[fn].name) || matches(functions[fn].image)) : all;
    const part = this.listed.length < all.length ? `${formatCount(this.listed.length)} of ` : "";
    byId("listed").textContent = problem || part + counted(all.length, "function");
    byId("rows").style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.view.setAttribute("aria-rowcount", this.listed.length + 1);
    this.view.scrollTop = 0;
  }

  scrollTo(fn) {
    const { view } = this, y = this.listed.indexOf(fn) * ROW_HEIGHT;
    if (y >= 0) view.scrollTop = Math.min(y, Math.max(view.scrollTop, y + 2 * ROW_HEIGHT - view.clientHeight));
  }

  move(rows) {
    const { listed } = this, fn = listed[Math.max(0, Math.min(listed.indexOf(this.selected) + rows, listed.length - 1))];
    if (listed.length) this.address.go({ function: this.samples.functions[fn].id }, "row");
  }

  render() {
    const first = Math.max(0, Math.floor(this.view.scrollTop / ROW_HEIGHT) - ROWS_PER_PAGE);
    const shown = this.listed.slice(first, first + 3 * ROWS_PER_PAGE);
    byId("rows").replaceChildren(...shown.map((fn, i) => this.rowOf(fn, first + i)));
    this.view.setAttribute("aria-activedescendant", shown.includes(this.selected) ? `function-${this.selected}` : "");
  }

  rowOf(fn, index) {
    const entry = this.samples.functions[fn];
    const row = element("div", "row", ...this.columns.map(({ key, style, optional, cell }) => {
      const made = element("div", `column ${style}-column${optional ? " optional" : ""}`, cell(fn));
      made.setAttribute("role", "gridcell");
      made.dataset.column = key;
      return made;
    }));
    row.id = `function-${fn}`;
    row.title = titleOf(entry);
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.setAttribute("role", "row");
    row.setAttribute("aria-rowindex", index + 2);
    row.setAttribute("aria-selected", fn === this.selected);
    row.addEventListener("click", () => this.address.go({ function: entry.id }));
    return row;
  }
}
