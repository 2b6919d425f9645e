// The student's files. Every change to one goes through `replace`, which keeps what was there.
//
// A file is stored as Jupyter's model of it. A notebook may have two more fields:
//   origin  where a fresh copy comes from: { book: its name there }, or { uploaded: its content }
//   copy    the last text known to exist outside this browser: { text, how, time }

import { result, transaction } from "./database.js";
import {
  baseName, bytesOf, contentAlone, folderOf, holdsNotebook, isInside, isNotebookPath, parsed, textOf, withoutOutputs,
} from "./formats.js";
import {
  allVersions, EDITED, keepVersion, MEGABYTE, moveVersions, newestVersion, NOTEBOOKS_LIMIT, versionFile,
} from "./versions.js";

const FOLDER = { type: "directory", format: "json", content: null };
export const SAVED_BY_YOU = "Saved by you";

// Changes, one at a time

const otherTabs = new BroadcastChannel(`ensemble-lab files ${new URL("..", location.href).pathname}`);
const listeners = [];
const tell = (news) => listeners.forEach((listener) => listener(news));
otherTabs.onmessage = ({ data }) => tell({ ...data, fromOtherTab: true });

/** `listener` is told of each change, in any tab, in the form of Jupyter's `fileChanged` signal. */
export const onChange = (listener) => listeners.push(listener);

let lastAction = Promise.resolve();

/** Run `action` when this tab's earlier actions have ended, and their news has been told. */
export function inTurn(action) {
  const ended = lastAction.then(action);
  lastAction = Promise.allSettled([ended]);
  return ended;
}

async function commit(action) {
  const allNews = [];
  const value = await transaction("readwrite", (stores) => action({ ...stores, news: allNews }));
  for (const news of allNews) {
    tell(news);
    if (!news.thisTabOnly) otherTabs.postMessage(news);
  }
  return value;
}

const change = (action) => inTurn(() => commit(action));
const look = (action) => transaction("readonly", action);

// Reading

async function get(stores, path) {
  if (path === "") return { ...FOLDER, path };
  const file = await result(stores.files.get(path));
  return file && { ...parsed(path, file), path };
}

export function notFound(path) {
  return Object.assign(new Error(`There is no file called ${path}.`), { response: { status: 404 } });
}

async function getExisting(stores, path) {
  const file = await get(stores, path);
  if (!file) throw notFound(path);
  return file;
}

const allPaths = (stores) => result(stores.files.getAllKeys());
const getEach = (stores, paths) => Promise.all(paths.map((path) => get(stores, path)));

/** The first of `candidate(1)`, `candidate(2)`, ... that no file has, or had before it was deleted. */
async function freePath(stores, candidate) {
  for (let number = 1; ; number += 1) {
    const path = candidate(number);
    if (!(await result(stores.files.count(path))) && !(await newestVersion(stores, path))) return path;
  }
}

const withSuffix = (path, suffix) => path.replace(/(\.[^./]+)?$/, (extension) => suffix + extension);

/** The file at `path`, or undefined. */
export const read = (path) => look((stores) => get(stores, path));
export const readPaths = () => look(allPaths);
export const readVersions = () => look(allVersions);
export const readVersion = (version) => look((stores) => versionFile(stores, version));

export function readFolder(folder) {
  return look(async (stores) => getEach(stores, (await allPaths(stores)).filter((path) => folderOf(path) === folder)));
}

// The rule

/** Put `file` at `path`, or nothing if it is null. What was there is kept as an earlier version. */
async function replace(stores, path, file, reason) {
  const old = await get(stores, path);
  if (old && file && (old.type === "directory") !== (file.type === "directory")) {
    throw new Error(`There is already a ${old.type === "directory" ? "folder" : "file"} called ${path}.`);
  }
  if (old && old.type !== "directory") {
    const next = file ? textOf(file) : undefined;
    const differs = reason === EDITED ? next !== textOf(old) : !file || !sameContent(old, file);
    if (differs) await keepVersion(stores, path, old, reason, next);
  }
  if (!file) {
    stores.files.delete(path);
    stores.news.push({ type: "delete", oldValue: { path }, newValue: null });
    return null;
  }
  const stored = await put(stores, path, { ...old, ...file, last_modified: new Date().toISOString() });
  stores.news.push({ type: old ? "save" : "new", oldValue: null, newValue: { path } });
  return stored;
}

const sameContent = (one, other) => JSON.stringify(one.content) === JSON.stringify(other.content);

async function put(stores, path, file) {
  const folder = (await get(stores, folderOf(path))) ?? (await replace(stores, folderOf(path), FOLDER));
  if (folder.type !== "directory") throw new Error(`${folder.path} is not a folder.`);
  const stored = { created: file.last_modified, ...file, path, name: baseName(path), writable: true };
  if (file.type !== "directory") {
    stored.type = isNotebookPath(path) ? "notebook" : "file";
    stored.size = bytesOf(file).length;
  }
  stores.files.put(stored, path);
  return stored;
}

/** Clear `path` for another file. A notebook there gets a new name, which is returned. */
async function makeRoom(stores, path) {
  const old = await get(stores, path);
  if (!old) return undefined;
  if (old.type === "directory") throw new Error(`There is already a folder called ${path}.`);
  if (!isNotebookPath(path)) return void (await replace(stores, path, null, "Replaced"));
  const keptAs = await freePath(stores, (number) => withSuffix(path, `-earlier-${number}`));
  await moveOne(stores, old, keptAs);
  return keptAs;
}

/** `to` must be free. */
async function moveOne(stores, file, to) {
  await put(stores, to, parsed(to, file));
  stores.files.delete(file.path);
  await moveVersions(stores, file.path, to);
  stores.news.push(renamed(file.path, to));
}

function renamed(from, to) {
  return { type: "rename", oldValue: { path: from }, newValue: { path: to, name: baseName(to) } };
}

/** The file at `path`, and all that is inside it if it is a folder. */
async function withContents(stores, path) {
  const inside = (await allPaths(stores)).filter((other) => isInside(other, path));
  return [await getExisting(stores, path), ...(await getEach(stores, inside))];
}

// What can be done

/** A write by anything but an editor: by Python, or by Save As. */
export function write(path, file) {
  return change((stores) => replace(stores, path, parsed(path, file), "Overwritten"));
}

/** Make a file under the first free path of `candidate(1)`, `candidate(2)`, ... */
export function create(candidate, file = FOLDER) {
  return change(async (stores) => replace(stores, await freePath(stores, candidate), file));
}

/**
 * Store a file that comes from the book, if `book` is its name there, or else from an upload.
 * Returns the new path of the notebook that it displaced. `ifMissing` leaves that one in place.
 */
export function bringIn(path, file, { book, ifMissing = false } = {}) {
  file = parsed(path, file);
  if (isNotebookPath(path)) {
    if (!holdsNotebook(file)) throw new Error(`${baseName(path)} is cut off, damaged or not a notebook. Download it again.`);
    refuseIfHuge(path, bytesOf(file).length);
    const origin = book ? { book } : { uploaded: withoutOutputs(file).content };
    file = { ...file, origin, copy: { text: textOf(file), how: book ? "book" : "upload", time: Date.now() } };
  }
  return change(async (stores) => {
    if (ifMissing && (await get(stores, path))) return undefined;
    const keptAs = await makeRoom(stores, path);
    await replace(stores, path, file);
    return keptAs;
  });
}

export function refuseIfHuge(name, size) {
  if (size > NOTEBOOKS_LIMIT) throw new Error(`${name} is over ${NOTEBOOKS_LIMIT / MEGABYTE} MB. Clear its outputs first.`);
}

/** Rename a file or a folder. Returns the new path of the notebook that it displaced. */
export function move(from, to) {
  return change(async (stores) => {
    const moving = await withContents(stores, from);
    if (from === to) return undefined;
    if (isInside(to, from)) throw new Error(`${from} cannot be moved into itself.`);
    if (moving[0].type === "directory" && (await get(stores, to))) throw new Error(`The name ${to} is in use.`);
    const keptAs = await makeRoom(stores, to);
    for (const file of moving) await moveOne(stores, file, to + file.path.slice(from.length));
    return keptAs;
  });
}

/** Copy a file or a folder, under a free name like `to`. Returns the copy. */
export function duplicate(from, to) {
  return change(async (stores) => {
    const copying = await withContents(stores, from);
    const path = await freePath(stores, (number) => withSuffix(to, number > 1 ? `-copy-${number - 1}` : ""));
    for (const file of copying) await replace(stores, path + file.path.slice(from.length), file);
    return get(stores, path);
  });
}

export function remove(path) {
  return change(async (stores) => {
    for (const file of await withContents(stores, path)) {
      if (file.path) await replace(stores, file.path, null, "Deleted");
    }
  });
}

export function restore(version) {
  return change(async (stores) => {
    const file = await versionFile(stores, version);
    if (!file) throw new Error("that version is no longer kept.");
    // A version from before an edit does not say where its notebook came from. A later one does.
    const later = (await get(stores, version.path)) ?? (await versionFile(stores, await newestVersion(stores, version.path)));
    const known = { origin: file.origin ?? later.origin, copy: later.copy };
    await replace(stores, version.path, { ...file, ...known }, "Before a restore");
  });
}

/** Keep the file as it is now, unless its newest version has the same text. */
export function checkpoint(path, reason) {
  return change(async (stores) => {
    const file = await getExisting(stores, path);
    const newest = await newestVersion(stores, path);
    if (newest && textOf(await versionFile(stores, newest)) === textOf(file)) return;
    await keepVersion(stores, path, asCheckpoint(file), reason, textOf(file));
  });
}

const asCheckpoint = (file) => withoutOutputs(contentAlone(file));

/** Turn the checkpoints that JupyterLite has made into versions. */
export function adoptCheckpoints() {
  return change(async (stores) => {
    for (const path of await result(stores.checkpoints.getAllKeys())) {
      for (const file of (await result(stores.checkpoints.get(path))).filter(Boolean)) {
        await keepVersion(stores, path, asCheckpoint(parsed(path, file)), SAVED_BY_YOU, undefined, Date.parse(file.last_modified));
      }
      stores.checkpoints.delete(path);
    }
  });
}

/** Record that `text` now exists outside this browser. */
export function noteCopy(path, text, how) {
  return change(async (stores) => {
    const file = await get(stores, path);
    if (!file) return;
    await put(stores, path, { ...file, copy: { text, how, time: Date.now() } });
    stores.news.push({ type: "save", oldValue: null, newValue: { path } });
  });
}

/**
 * Store what an editor shows, and return the `outcome` with the stored `file`. Call it in turn.
 *
 * `base` is the file's text when the editor last agreed with it. If the file has changed since,
 * neither side overwrites the other. `typed` tells whether the editor's text has changed since,
 * and `dirty` whether anything has.
 */
export function saveEdit(path, shown, { base, typed, dirty }) {
  return commit(async (stores) => {
    const old = await get(stores, path);
    const save = async (outcome, to) => ({ outcome, file: await replace(stores, to, shown, EDITED) });
    // With no version either, the browser's data was cleared, and the editor has the only copy.
    if (!old) return typed || !(await newestVersion(stores, path)) ? save("saved", path) : { outcome: "deleted" };
    const text = old.type === "directory" ? null : textOf(old);
    if (text === base || text === textOf(shown)) return dirty || typed ? save("saved", path) : { outcome: "saved", file: old };
    if (text !== null && holdsNotebook(shown) && !holdsNotebook(old)) return save("repaired", path);
    if (text !== null && !typed) return { outcome: "outdated", file: old };
    const other = await freePath(stores, (number) => withSuffix(path, `-other-${number}`));
    stores.news.push({ ...renamed(path, other), thisTabOnly: true });
    shown = { ...shown, origin: old.origin };
    return save("separated", other);
  });
}
