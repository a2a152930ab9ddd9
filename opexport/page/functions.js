// SPDX-License-Identifier: GPL-2.0-or-later
// The list of functions. Only those whose role is "function" are code, and the others group it.
import { baseName, outlineOf } from "./format.js";

const LONGEST_LISTED_WHOLE = 40;
const DIFFERENCE_LENGTH = 16;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

// Give each place an `image`: its base name, with as much of its path, and of its build's identity,
// as tells it from the others.
function labelImages(places) {
  for (const namesakes of groupBy(places, place => baseName(place.path))) {
    const paths = groupBy(namesakes, place => place.path), parts = paths.map(([place]) => place.path.split("/"));
    let kept = 1;
    while (new Set(parts.map(path => path.slice(-kept).join("/"))).size < paths.length) kept++;
    paths.forEach((atPath, i) => {
      const hasSeveralBuilds = new Set(atPath.map(place => place.build).filter(Boolean)).size > 1;
      const ending = parts[i].slice(-kept).join("/") || atPath[0].path;
      for (const place of atPath) {
        place.image = hasSeveralBuilds && place.build ? `${ending} (${place.build})` : ending;
        place.hasNamesake = hasSeveralBuilds || paths.length > 1;
      }
    });
  }
}

function commonLength(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

// Give each long name of C++ or Rust an `outline` for lists. Names that share one, as overloads do,
// also get a `difference`: the place where each parts from the name that is most like it.
function outlineLongNames(entries) {
  const long = entries.filter(({ name }) => name.length > LONGEST_LISTED_WHOLE && name.includes("::"));
  for (const entry of long) entry.outline = outlineOf(entry.name);
  for (const alike of groupBy(long, entry => entry.outline)) {
    const names = [...new Set(alike.map(entry => entry.name))].sort();
    const differences = new Map(names.map((name, i) => {
      let at = Math.max(commonLength(name, names[i - 1] || ""), commonLength(name, names[i + 1] || ""));
      for (let back = 0; back < DIFFERENCE_LENGTH / 2 && /\w/.test(name.charAt(at - 1)); back++) at--;
      return [name, name.slice(at, at + DIFFERENCE_LENGTH)];
    }));
    if (names.length > 1) alike.forEach(entry => Object.assign(entry, { difference: differences.get(entry.name) }));
  }
}

// This is the 32-bit FNV-1a hash.
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x1000193);
  return hash >>> 0;
}

export class Functions {
  constructor({ functions, places }) {
    labelImages(places);
    this.all = functions.map(([name, index]) => {
      const place = places[index];
      return { name: place.role === "program" || place.role === "image" ? place.image : name, ...place };
    });
    outlineLongNames(this.all);
    const addGroup = (name, role) => this.all.push({ name, role, kind: "group", path: "", image: "" }) - 1;
    this.root = addGroup("all", "root");
    this.withoutStack = addGroup("[no stack]", "stackless");
    // The address names a function by a hash, so that a link still fits a page that is exported again.
    this.byId = new Map();
    this.all.forEach((entry, fn) => {
      let hash = hashOf([entry.role, entry.inlined, entry.path, entry.name].join("\n"));
      while (this.byId.has(hash.toString(36))) hash++;
      entry.id = hash.toString(36);
      this.byId.set(entry.id, fn);
    });
  }
}
