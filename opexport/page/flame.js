// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph: zoom, search, tooltips and the keyboard.
import { showBreadcrumbs } from "./breadcrumbs.js";
import { bindQuery, byId, element, hideTooltip, keepDrawn, onKeys, showTooltip, startDrawing, swatch } from "./dom.js";
import { describeTally } from "./figures.js";
import { extentOf, FRAME_HEIGHT, isStrip, layOut } from "./flame_layout.js";
import { labelOf, paintFlames } from "./flame_paint.js";
import { counted, formatPercent, formatWeight } from "./format.js";
import { readQuery } from "./match.js";
import { tooltipHeadOf } from "./names.js";

const KIND_NAMES = { program: "Program", library: "Libraries", jit: "JIT", kernel: "Kernel" };

function showLegend({ samples }) {
  const { event, state, profile } = samples, item = (colour, name, style) => element("li", "", swatch(colour, style), name);
  const present = samples.functions.filter((_, fn) => samples.total.has(fn)), kinds = new Set(present.map(fn => fn.kind));
  const legend = profile.comparing ?
    [item("more-fill", "More than before"), item("less-fill", "Less"), item("group", "Within noise")] :
    Object.keys(KIND_NAMES).filter(kind => kinds.has(kind)).map(kind => item(kind, KIND_NAMES[kind]));
  if (present.some(fn => fn.inlined)) legend.push(item("group", "Inlined", "inlined"));
  if (event.waiting && !state && !profile.comparing) legend.push(item("runnable", "Runnable part", "underline"));
  if (present.length && !event.hasStacks) legend.push(element("li", "", `No call stacks: ${samples.roots} › image › function`));
  byId("flame-legend").replaceChildren(...legend);
}

export class FlameGraph {
  constructor(address) {
    Object.assign(this, { address, view: byId("flame-view"), canvas: byId("flame-canvas") });
    this.updateSearchBox = bindQuery("search", address);
    this.canvas.addEventListener("pointermove", event => this.hover(event));
    // A zoom can move the canvas from under a resting pointer, and that must not take the keyboard's cursor.
    this.canvas.addEventListener("pointerleave", () => this.isCursorFromKeys || this.leave());
    // After the first click of a double click, another frame is under the pointer.
    this.canvas.addEventListener("click", event => event.detail < 2 && this.activate(this.boxAt(event)));
    this.view.addEventListener("scroll", () => this.paint());
    this.view.addEventListener("blur", () => this.leave());
    keepDrawn(this.view, () => this.arrange());
    onKeys(this.view, {
      ArrowLeft: () => this.moveTo(0, (row, from) => row[row.indexOf(from) - 1]),
      ArrowRight: () => this.moveTo(0, (row, from) => row[row.indexOf(from) + 1]),
      ArrowUp: () => this.moveTo(-1, (row, from) => row.find(box => box.x <= from.x && from.x < box.x + box.width)),
      ArrowDown: () => this.moveTo(1, (row, from) => row.find(box => box.x === from.x)),
      Enter: () => this.activate(this.cursor),
      Backspace: () => this.zoomOut(),
    });
  }

  // `judges` is null unless the page is a comparison.
  show(tree, judges, selected) {
    const { address } = this, { zoom, skip, search } = address.view, query = `${address.isFromLink(search)} ${search}`;
    const isNewTree = tree !== this.tree, isNewZoom = `${zoom} ${skip}` !== this.zoomShown;
    Object.assign(this, { tree, judges, selected, zoomShown: `${zoom} ${skip}` });
    this.updateSearchBox();
    if (isNewTree) showLegend(tree);
    if (isNewTree || query !== this.queryShown) this.search(search);
    this.queryShown = query;
    if (isNewTree || isNewZoom) this.showZoom(zoom, Number(skip || NaN));
    else this.paint();
    this.showMatched();
  }

  showZoom(zoom, skip) {
    const { tree } = this, path = zoom ? zoom.split(".").map(id => tree.samples.profile.functions.byId.get(id)) : [];
    const node = tree.follow(path), hasStrip = node.depth === path.length && tree.childrenOf(node)[skip];
    this.top = hasStrip ? { node, skip } : { node };
    this.view.scrollTop = 0;
    hideTooltip();
    this.arrange();
    const boxes = [...tree.pathTo(node).map(above => ({ node: above })), ...hasStrip ? [this.top] : []];
    showBreadcrumbs(boxes.map(box => ({
      name: labelOf(this, box),
      follow: () => {
        this.zoom(box);
        this.view.focus();
      },
    })));
  }

  zoom({ node, skip }, more = {}) {
    const { tree } = this, ids = tree.pathTo(node).slice(1).map(({ fn }) => tree.samples.functions[fn].id);
    this.address.go({ zoom: ids.join("."), skip: skip === undefined ? "" : `${skip}`, ...more });
  }

  zoomOut() {
    const { node } = this.top;
    this.zoom({ node: isStrip(this.top) ? node : node.parent || node });
  }

  reveal(fn) {
    this.zoom({ node: this.tree.widestNodeOf(fn) });
    byId("flame").scrollIntoView({ block: "nearest" });
    this.view.focus();
  }

  // Zoom in on `box`. The top frame is zoomed already, so activating it zooms out.
  activate(box) {
    if (!box) return;
    const { id, role } = this.tree.samples.functions[box.node.fn];
    if (box === this.rows[0][0]) this.zoomOut();
    else this.zoom(box, !isStrip(box) && role === "function" ? { function: id } : {});
  }

  arrange() {
    const { view } = this;
    this.rows = layOut(this.tree, this.top, view.clientWidth);
    byId("flame-extent").style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    // A change of height may add or remove the scroll bar, and a new width needs a new layout.
    if (this.rows[0][0].width !== view.clientWidth) this.rows = layOut(this.tree, this.top, view.clientWidth);
    this.canvas.style.height = `${view.clientHeight}px`;
    // The cursor stays on its frame, if that is still drawn.
    const { cursor } = this;
    this.cursor = cursor && this.rows.flat().find(box => box.node === cursor.node && box.skip === cursor.skip);
    this.paint();
  }

  paint() {
    paintFlames(startDrawing(this.canvas), this, this.view.scrollTop);
  }

  search(query) {
    const { samples } = this.tree, { matches, problem } = readQuery(query, this.address.isFromLink(query));
    this.problem = problem;
    this.wanted = matches && samples.functions.map(({ name }, fn) => samples.total.has(fn) && matches(name));
    this.matchDepths = matches && this.tree.findMatches(this.wanted);
  }

  // A match above the zoomed frame is on all of its stacks, so it counts for the view.
  describeMatches() {
    const { tree, top, matchDepths } = this, { event, whole } = tree.samples, all = tree.sumMatches(tree.root, matchDepths);
    if (!all.count && !all.oldCount) return "No function matches";
    const overall = this.judges ? `${formatWeight(all.oldWeight, event)} → ${formatWeight(all.weight, event)} matched` :
      `${formatPercent(all.weight, whole.weight)} matched (${counted(all.count, "sample")})`;
    if (!top.node.parent && !isStrip(top)) return overall;
    const extent = extentOf(top);
    return `${overall}, ${formatPercent(tree.widthOf(tree.sumMatches(extent, matchDepths)), extent.size)} of this view`;
  }

  showMatched() {
    byId("matched").textContent = this.problem || (this.wanted ? this.describeMatches() : "");
  }

  boxAt(event) {
    const row = this.rows[Math.floor((event.offsetY + this.view.scrollTop) / FRAME_HEIGHT)] || [];
    return row.find(box => event.offsetX >= box.x && event.offsetX < box.x + box.width);
  }

  hover(event) {
    const box = this.boxAt(event);
    this.canvas.style.cursor = box ? "pointer" : "";
    if (box) showTooltip(event.clientX, event.clientY, this.describe(box));
    else hideTooltip();
    this.isCursorFromKeys = false;
    this.setCursor(box);
  }

  leave() {
    hideTooltip();
    this.setCursor(undefined);
  }

  setCursor(box) {
    if (box === this.cursor) return;
    this.cursor = box;
    this.paint();
  }

  // Move the cursor to the box that `choose` picks in the row that is `rowsDown` below it.
  moveTo(rowsDown, choose) {
    const { rows, view } = this, from = this.cursor || rows[0][0], depthOf = box => rows.findIndex(row => row.includes(box));
    const box = choose(rows[depthOf(from) + rowsDown] || [], from) || from, y = depthOf(box) * FRAME_HEIGHT;
    view.scrollTop = Math.min(y, Math.max(view.scrollTop, y + FRAME_HEIGHT - view.clientHeight));
    const corner = view.getBoundingClientRect();
    showTooltip(corner.left + box.x, corner.top + y - view.scrollTop + FRAME_HEIGHT / 2, this.describe(box));
    this.isCursorFromKeys = true;
    this.setCursor(box);
  }

  describe(box) {
    const { tree, top } = this, { samples } = tree, { node } = box, judge = this.judges && this.judges.frame;
    const ofView = element("div", "quiet", `${formatPercent(extentOf(box).size, extentOf(top).size)} of this view`);
    if (isStrip(box)) {
      return [element("b", "", labelOf(this, box)), ofView,
        element("div", "", box === this.rows[0][0] ? "Click to go back." : "Click to see them.")];
    }
    const label = !tree.bottomUp ? "Inclusive" : node.depth === 1 ? "Self" : "By way of this frame";
    const lines = [...tooltipHeadOf(samples.functions[node.fn]), describeTally(label, node.total, samples, judge)];
    if (!tree.bottomUp && (node.self.count || node.self.oldCount)) lines.push(describeTally("Self", node.self, samples, judge));
    return top.node.parent || isStrip(top) ? [...lines, ofView] : lines;
  }
}
