// SPDX-License-Identifier: GPL-2.0-or-later
// The path from the root to the frame that the graph is zoomed in on.
import { button, byId, element } from "./dom.js";
import { abbreviate, shorten } from "./format.js";

const MAX_CRUMBS = 7;
const LONGEST_CRUMB = 36;

// Each of `crumbs` has a `name`, and a `follow` to call on a click.
export function showBreadcrumbs(crumbs, all = false) {
  const shown = crumbs.map(({ name, follow }) => {
    const made = button("name", follow, abbreviate(name, LONGEST_CRUMB));
    made.title = shorten(name, 200);
    return made;
  });
  if (!all && shown.length > MAX_CRUMBS) {
    const expand = () => {
      showBreadcrumbs(crumbs, true);
      byId("breadcrumbs").querySelectorAll("button")[2].focus();
    };
    const more = button("name", expand, "…");
    more.title = "Show the whole path";
    shown.splice(2, shown.length - MAX_CRUMBS + 1, more);
  }
  byId("breadcrumbs").replaceChildren(...shown.flatMap(crumb => [element("span", "", "›"), crumb]).slice(1));
}
