// SPDX-License-Identifier: GPL-2.0-or-later
// Functions' names as elements. A name that does not fit loses its middle.
import { element, swatch } from "./dom.js";
import { shorten } from "./format.js";

const TAIL_LENGTH = 24;
const LONGEST_IN_TOOLTIP = 200;

// The style sheet lets only the first part shrink, so the end of `text` stays in sight.
export function fitted(className, text) {
  const ownName = text.includes("::") ? text.length - text.lastIndexOf("::") : Math.floor(text.length / 3);
  const cut = text.length - Math.min(TAIL_LENGTH, ownName);
  const boundary = /[\udc00-\udfff]/.test(text.charAt(cut)) ? cut + 1 : cut;
  return element("span", `fitted ${className}`, element("span", "", text.slice(0, boundary)),
    element("span", "", text.slice(boundary)));
}

// A function also gives its image, if another image has the same base name.
export function nameOf({ name, outline, difference, kind, inlined, role, image, hasNamesake }) {
  return element("span", "named", swatch(kind), fitted("name", outline || name),
    difference ? element("i", "quiet difference", `…${difference}…`) : "", inlined ? element("i", "quiet", "inlined") : "",
    hasNamesake && role === "function" ? element("i", "quiet namesake", `in ${image}`) : "");
}

export function placeOf({ path, build, hasNamesake }) {
  return hasNamesake && build ? `${path}, build ${build}` : path;
}

export function titleOf(entry) {
  return `${shorten(entry.name, LONGEST_IN_TOOLTIP)}\n${placeOf(entry)}`;
}

export function tooltipHeadOf(entry) {
  return [
    element("b", "", swatch(entry.kind), element("span", "name", shorten(entry.name, LONGEST_IN_TOOLTIP)),
      entry.inlined ? element("i", "quiet", " inlined") : ""),
    element("div", "quiet", shorten(placeOf(entry), LONGEST_IN_TOOLTIP)),
  ];
}
