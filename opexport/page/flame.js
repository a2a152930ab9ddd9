// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph: zoom, search, tooltips and the keyboard.
import { button, byId, element, hideTooltip, keepDrawn, nameOf, onKeys, showTooltip, startDrawing, swatch } from "./dom.js";
import { FRAME_HEIGHT, layOut, paintFlames } from "./flame_paint.js";
import { counted, formatPercent, formatWeight, matcherFor } from "./format.js";

const KIND_NAMES = { program: "Program", library: "Libraries", jit: "JIT", kernel: "Kernel" };
const MAX_CRUMBS = 7;

export class FlameGraph {
  constructor(onSelect) {
    Object.assign(this, { onSelect, view: byId("flame-view"), canvas: byId("flame-canvas"), selected: -1 });
    this.canvas.addEventListener("pointermove", event => this.hover(event));
    this.canvas.addEventListener("pointerleave", () => this.leave());
    this.canvas.addEventListener("click", event => this.activate(this.boxAt(event)));
    this.view.addEventListener("scroll", () => this.paint());
    this.view.addEventListener("blur", () => this.leave());
    byId("search").addEventListener("input", () => this.search());
    keepDrawn(this.view, () => this.arrange());
    onKeys(this.view, {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ArrowUp: () => this.moveTo(node => this.tree.parent[node]),
      ArrowDown: () => this.moveTo(node => this.tree.end[node] > node + 1 ? node + 1 : node),
      Enter: () => this.activate(this.find(this.cursor)),
      Backspace: () => this.zoom(this.tree.parent[this.top]),
      Escape: () => this.zoom(0),
    });
  }

  show(tree) {
    const present = tree.functions.filter((_, fn) => tree.byFunction.total.count[fn]);
    const kinds = new Set(present.map(fn => fn.kind));
    const legend = Object.keys(KIND_NAMES).filter(kind => kinds.has(kind))
      .map(kind => element("li", "", swatch(kind), KIND_NAMES[kind]));
    if (present.some(fn => fn.inlined)) legend.push(element("li", "", swatch("group", "inlined"), "Inlined"));
    if (!tree.hasStacks) legend.push(element("li", "", "No call stacks: application › image › function"));
    byId("flame-legend").replaceChildren(...legend);
    this.tree = tree;
    this.zoom(0);
    this.search();
  }

  select(fn) {
    this.selected = fn;
    this.paint();
  }

  reveal(fn) {
    this.zoom(this.tree.heaviestNodeOf(fn));
    byId("flame").scrollIntoView({ block: "nearest" });
    this.view.focus();
  }

  zoom(node) {
    this.top = node;
    this.cursor = -1;
    this.view.scrollTop = 0;
    hideTooltip();
    this.arrange();
    this.showBreadcrumbs();
    this.showMatched();
  }

  // Zoom in on `box`. The top frame is zoomed already, so activating it zooms out.
  activate(box) {
    if (!box) return;
    const { tree } = this;
    if (!box.merged) this.onSelect(tree.fn[box.node]);
    this.zoom(box.merged || box.node === this.top ? tree.parent[box.node] : box.node);
  }

  arrange() {
    this.rows = layOut(this.tree, this.top, this.view.clientWidth);
    byId("flame-extent").style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    // A change of height may add or remove the scroll bar, and a new width needs a new layout.
    if (this.rows[0][0].width !== this.view.clientWidth) this.rows = layOut(this.tree, this.top, this.view.clientWidth);
    this.canvas.style.height = `${this.view.clientHeight}px`;
    this.paint();
  }

  paint() {
    paintFlames(startDrawing(this.canvas), this, this.view.scrollTop);
  }

  showBreadcrumbs() {
    const { tree } = this;
    const crumbs = tree.pathTo(this.top).map(node => ({ node, name: tree.functions[tree.fn[node]].name }));
    if (crumbs.length > MAX_CRUMBS) {
      const hidden = crumbs.splice(2, crumbs.length - MAX_CRUMBS + 1);
      crumbs.splice(2, 0, { node: hidden.pop().node, name: "…" });
    }
    const follow = node => {
      this.zoom(node);
      this.view.focus();
    };
    byId("breadcrumbs").replaceChildren(...crumbs.flatMap(({ node, name }) =>
      [element("span", "", "›"), button("name", () => follow(node), name)]).slice(1));
  }

  search() {
    const query = byId("search").value;
    this.wanted = null;
    this.badPattern = false;
    try {
      const matches = matcherFor(query);
      if (query) this.wanted = this.tree.functions.map(fn => fn.role !== "root" && matches(fn.name));
    } catch (error) {
      this.badPattern = true;
    }
    this.showMatched();
    this.paint();
  }

  showMatched() {
    const { tree, wanted, top } = this;
    let text = this.badPattern ? "Not a valid pattern" : "";
    if (wanted) {
      const { count, weight } = tree.matching(wanted, 0);
      text = `${formatPercent(weight, tree.whole)} matched (${counted(count, "sample")})`;
      if (top) text += `, ${formatPercent(tree.matching(wanted, top).weight, tree.total.weight[top])} of this view`;
    }
    byId("matched").textContent = text;
  }

  boxAt(event) {
    const row = this.rows[Math.floor((event.offsetY + this.view.scrollTop) / FRAME_HEIGHT)] || [];
    return row.find(box => event.offsetX >= box.x && event.offsetX < box.x + box.width);
  }

  // Find the box that is drawn for `node`, with its depth and its index in the row.
  find(node) {
    for (const [depth, row] of this.rows.entries()) {
      const index = row.findIndex(box => box.node === node && !box.merged);
      if (index >= 0) return { ...row[index], depth, index };
    }
    return null;
  }

  hover(event) {
    const box = this.boxAt(event);
    this.canvas.style.cursor = box ? "pointer" : "";
    if (!box) {
      this.leave();
      return;
    }
    showTooltip(event.clientX, event.clientY,
      box.merged ? [element("div", "", "Frames too narrow to draw. Zoom in to see them.")] : this.describe(box.node));
    this.setCursor(box.node);
  }

  leave() {
    hideTooltip();
    this.setCursor(-1);
  }

  setCursor(node) {
    if (node === this.cursor) return;
    this.cursor = node;
    this.paint();
  }

  step(direction) {
    this.moveTo(node => {
      const { depth, index } = this.find(node), row = this.rows[depth];
      let next = index + direction;
      while (row[next] && row[next].merged) next += direction;
      return row[next] ? row[next].node : node;
    });
  }

  moveTo(next) {
    const from = this.find(this.cursor) || this.find(this.top);
    const box = this.find(next(from.node)) || from, y = box.depth * FRAME_HEIGHT, { view } = this;
    view.scrollTop = Math.min(y, Math.max(view.scrollTop, y + FRAME_HEIGHT - view.clientHeight));
    const corner = view.getBoundingClientRect();
    showTooltip(corner.left + box.x, corner.top + y - view.scrollTop + FRAME_HEIGHT / 2, this.describe(box.node));
    this.setCursor(box.node);
  }

  describe(node) {
    const { tree, top } = this, fn = tree.functions[tree.fn[node]];
    const amount = ({ count, weight }) => [formatPercent(weight[node], tree.whole), counted(count[node], "sample"),
      ...tree.event.weight ? [formatWeight(weight[node], tree.event)] : []].join(" · ");
    const lines = [
      element("b", "", nameOf(fn)),
      element("div", "quiet", fn.path),
      element("div", "", `Inclusive: ${amount(tree.total)}`),
    ];
    if (tree.self.count[node]) lines.push(element("div", "", `Self: ${amount(tree.self)}`));
    const ofView = formatPercent(tree.total.weight[node], tree.total.weight[top]);
    if (top) lines.push(element("div", "quiet", `${ofView} of this view`));
    return lines;
  }
}
