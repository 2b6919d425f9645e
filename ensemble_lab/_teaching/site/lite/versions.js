// Earlier versions of files: which are kept, and which go when they take too much space.
//
// "versions" has a short entry for each, under [path, time]. "versionFiles" has the file itself,
// under the entry's id. Each function here works inside its caller's transaction.

import { result } from "./database.js";
import { bytesOf, contentAlone, isNotebookPath, textOf, withoutOutputs } from "./formats.js";

export const MEGABYTE = 1_000_000;
/** Other files have a limit of their own, so that a program's data never pushes out a notebook. */
export const NOTEBOOKS_LIMIT = 50 * MEGABYTE;
const OTHER_FILES_LIMIT = 10 * MEGABYTE;
/** A version counts as at least this large, which bounds their number too. */
const LEAST_SIZE = 25_000;
/** A notebook that is larger than this is kept without its outputs. */
const MOST_WITH_OUTPUTS = 2 * MEGABYTE;
/** While text is only added, a version is kept this often. */
const ADDING_MS = 5 * 60_000;

export const EDITED = "Before an edit";

const ofPath = (path) => IDBKeyRange.bound([path, 0], [path, Infinity]);
const keyOf = (version) => [version.path, version.time];
const sizeOf = (file) => Math.max(bytesOf(file).length + JSON.stringify(file.origin ?? "").length + (file.copy?.text.length ?? 0), LEAST_SIZE);
const total = (versions) => versions.reduce((sum, version) => sum + version.size, 0);
const best = (items, score) => items.reduce((one, other) => (score(other) > score(one) ? other : one));

export const allVersions = (stores) => result(stores.versions.getAll());
const versionsOf = (stores, path) => result(stores.versions.getAll(ofPath(path)));
export const versionFile = (stores, version) => result(stores.versionFiles.get(version.id));

export async function newestVersion(stores, path) {
  return (await result(stores.versions.openCursor(ofPath(path), "prev")))?.value;
}

/** How much of `before` lies between the start and the end that it shares with `after`. */
function lengthRemoved(before, after) {
  const most = Math.min(before.length, after.length);
  let shared = 0;
  while (shared < most && before[shared] === after[shared]) shared += 1;
  for (let back = 1; shared < most && before.at(-back) === after.at(-back); back += 1) shared += 1;
  return before.length - shared;
}

/** The first line that only `before` has, by which a student can tell one version from another. */
function lineRemoved(before, after) {
  const remaining = new Set(after.split("\n"));
  return before.split("\n").find((line) => line.trim() && !remaining.has(line))?.trim().slice(0, 100);
}

/** Keep `file` as a version. `next` is the text that takes its place, if any does. */
export async function keepVersion(stores, path, file, reason, next, time = Date.now()) {
  const limit = isNotebookPath(path) ? NOTEBOOKS_LIMIT : OTHER_FILES_LIMIT;
  if (reason === EDITED || file.size > MOST_WITH_OUTPUTS) file = withoutOutputs(file);
  if (reason === EDITED || sizeOf(file) > limit) file = contentAlone(file);
  const size = sizeOf(file);
  const text = size <= limit && textOf(file);
  if (!text) return;
  const removed = lengthRemoved(text, next ?? "");
  const newest = await newestVersion(stores, path);
  const isRoutine = reason === EDITED || !isNotebookPath(path);
  if (isRoutine && !removed && newest && time - newest.time < ADDING_MS) return;

  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const line = next ? lineRemoved(text, next) : undefined;
  time = Math.max(time, (newest?.time ?? 0) + 1);
  stores.versions.add({ id, path, time, reason, size, removed, line }, [path, time]);
  stores.versionFiles.add(file, id);
  const alike = (version) => isNotebookPath(version.path) === isNotebookPath(path);
  for (const version of surplus((await allVersions(stores)).filter(alike), limit, Date.now())) {
    stores.versions.delete(keyOf(version));
    stores.versionFiles.delete(version.id);
  }
}

/**
 * The versions that must go for the rest to fit in `limit`. The file that takes most space gives
 * one up: the one that differs least from the next, for its age. A file's only version goes last.
 */
function surplus(versions, limit, now) {
  const going = [];
  const unimportance = (version) => (Math.abs(now - version.time) + 1) / (version.removed + 1);
  while (total(versions) > limit) {
    const byFile = new Map(versions.map((version) => [version.path, []]));
    for (const version of versions) byFile.get(version.path).push(version);
    const several = [...byFile.values()].filter((group) => group.length > 1);
    going.push(best(several.length ? best(several, total) : versions, unimportance));
    versions = versions.filter((version) => version !== going.at(-1));
  }
  return going;
}

/** A file's versions follow it to its new path, and join those of any file that was deleted there. */
export async function moveVersions(stores, from, to) {
  const taken = new Set((await versionsOf(stores, to)).map((version) => version.time));
  for (const version of await versionsOf(stores, from)) {
    stores.versions.delete(keyOf(version));
    const moved = { ...version, path: to };
    while (taken.has(moved.time)) moved.time += 1;
    taken.add(moved.time);
    stores.versions.add(moved, keyOf(moved));
  }
}
