// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the profile that opexport/formats/html.c wrote into the page.
import { Functions } from "./functions.js";
import { inflate, readFrames, readTable, Varints } from "./unpack.js";

// The kinds of owner that can be the roots of the graph.
export const ROOT_TITLES = { program: "Programs", process: "Processes", thread: "Threads", cgroup: "Cgroups" };
const STACK_KINDS = ["none", "whole", "cut"];

// An origin says who ran, in which state, and with what kind of stack.
function readOrigins(varints) {
  return Array.from({ length: varints.next() }, () => {
    const [program, process, thread, cgroup, stack, runnable] = varints.take(6);
    return { program, process, thread, cgroup, stack: STACK_KINDS[stack], runnable: runnable > 0 };
  });
}

export async function readProfile(text) {
  const given = JSON.parse(text), open = async packed => new Varints(await inflate(packed));
  const parse = async packed => JSON.parse(new TextDecoder().decode(await inflate(packed)));
  const names = await parse(given.names), source = given.source ? await parse(given.source) : [];
  const events = await Promise.all(given.events.map(async (event, i) => {
    const weighted = event.accounts.some(account => account.weight > 0);
    return {
      ...event,
      weighted,
      hasStacks: event.accounts.some(account => account.whole_stacks + account.cut_stacks > 0),
      stacks: readTable(await open(given.tables[i].stacks), weighted),
      lines: readTable(await open(given.tables[i].lines), weighted),
    };
  }));
  const { version, selection, roots, recordings, slices } = given;
  return {
    version, selection, roots, recordings, slices,
    comparing: recordings.length > 1,
    unequalLengths: given.unequal_lengths,
    mainEvent: events[given.main_event],
    // An event that neither side of a comparison has samples of is not paired.
    events: events.filter(event => event.accounts.length === recordings.length),
    functions: new Functions(names),
    hasSource: Boolean(given.source),
    lines: names.lines.map(([fn, file, line], i) => {
      const [code, isFileNewer] = source[i] || [];
      return { fn, file: names.files[file], line, code, isFileNewer };
    }),
    frames: readFrames(await open(given.frames)),
    origins: readOrigins(await open(given.origins)),
  };
}
