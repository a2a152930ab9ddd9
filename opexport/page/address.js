// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps the view in the fragment of the page's address, so that Reload, Back and links work. Anyone
// can write a fragment, so every value is plain text that its reader checks.

const VIEW_KEYS = ["event", "state", "since", "until", "axis", "roots", "direction", "widths", "zoom", "skip", "search",
  "function", "sort", "filter"];

// Browsers refuse over 200 changes of the address in 10 seconds, which a held key would reach.
const BURST = { writes: 80, milliseconds: 10000, pause: 250 };

function viewIn(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  return Object.fromEntries(VIEW_KEYS.map(key => [key, given.get(key) || ""]));
}

function fragmentOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`.replace(/%3A/g, ":");
}

export class Address {
  constructor(onChange) {
    Object.assign(this, { onChange, writeTimes: [], timer: 0 });
    this.read();
    addEventListener("popstate", () => {
      this.read();
      onChange();
    });
  }

  // `typed` lists the queries that the user typed here. It is kept with the history, and not in a link.
  read() {
    clearTimeout(this.timer);
    Object.assign(this, { view: viewIn(location.hash), typed: history.state || [], gesture: "", timer: 0, isNewStep: false });
  }

  isFromLink(query) {
    return !this.typed.includes(query);
  }

  // Change the view, as a step that Back undoes. Successive changes of one `gesture`, such as the
  // letters of a word, are one step.
  go(changes, gesture = "") {
    if (Object.entries(changes).every(([key, value]) => this.view[key] === value)) return;
    this.isNewStep = this.isNewStep || !gesture || gesture !== this.gesture;
    Object.assign(this, { gesture, view: { ...this.view, ...changes } });
    this.writeSoon();
    this.onChange();
  }

  // Set the "search" or the "filter" to what the user typed, or confirmed.
  type(key, query) {
    this.typed = [...this.typed.filter(kept => kept === this.view.search || kept === this.view.filter), query];
    if (query !== this.view[key]) {
      this.go({ [key]: query }, key);
      return;
    }
    this.gesture = "";
    this.writeSoon();
    this.onChange();
  }

  writeSoon() {
    this.writeTimes = this.writeTimes.filter(time => time > performance.now() - BURST.milliseconds);
    if (this.timer) return;
    if (this.writeTimes.length < BURST.writes) this.write();
    else this.timer = setTimeout(() => this.write(), BURST.pause);
  }

  write() {
    history[this.isNewStep ? "pushState" : "replaceState"](this.typed, "", fragmentOf(this.view));
    Object.assign(this, { timer: 0, isNewStep: false });
    this.writeTimes.push(performance.now());
  }
}
