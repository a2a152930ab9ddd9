// SPDX-License-Identifier: GPL-2.0-or-later
// The rows of buttons that choose the event, the roots and so on.
import { button, byId } from "./dom.js";
import { ROOT_TITLES } from "./profile.js";

const NOT_RECORDED = "[not recorded]";

// One part of the view that has a few choices. Its `key` is its element's id, and its key in the address.
class Switch {
  // `choices` lists pairs of a value and a title. Pressing one also makes the changes in `resets`.
  constructor(address, key, choices, usual, resets = {}) {
    Object.assign(this, { address, key, usual, values: choices.map(([value]) => value) });
    byId(key).replaceChildren(...choices.map(([value, title]) => button("", () => {
      if (value !== this.value) address.go({ ...resets, [key]: value === usual ? "" : value });
    }, title)));
  }

  // The address's choice, if it is one of those offered.
  get value() {
    const given = this.address.view[this.key];
    return this.values.includes(given) ? given : this.usual;
  }

  // Bring the buttons up to date, and return the choice. One that is not `offered` has its usual value.
  show(offered = true) {
    byId(this.key).hidden = !offered || this.values.length < 2;
    this.values.forEach((value, i) => byId(this.key).children[i].setAttribute("aria-pressed", value === this.value));
    return offered ? this.value : this.usual;
  }
}

export function makeSwitches(address, { events, mainEvent, origins, functions, roots }) {
  const isRecorded = kind => origins.some(origin => functions.all[origin[kind]].name !== NOT_RECORDED);
  const unzoomed = { zoom: "", skip: "" };
  return {
    event: new Switch(address, "event", events.map(({ key }) => [key, key]), mainEvent.key,
      { ...unzoomed, function: "", state: "", sort: "" }),
    state: new Switch(address, "state", [["", "All waiting"], ["blocked", "Blocked"], ["runnable", "Runnable"]], ""),
    roots: new Switch(address, "roots", Object.entries(ROOT_TITLES).filter(([kind]) => isRecorded(kind)), roots, unzoomed),
    direction: new Switch(address, "direction", [["top-down", "Top-down"], ["bottom-up", "Bottom-up"]], "top-down", unzoomed),
    widths: new Switch(address, "widths", [["both", "Old + new"], ["old", "Old"], ["new", "New"]], "both", { skip: "" }),
  };
}
