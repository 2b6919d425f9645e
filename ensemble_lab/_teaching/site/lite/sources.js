// Where notebooks come from: the book, an upload, or a fresh copy of either.

import { showNotice } from "./bar.js";
import { sayKeptAs } from "./drive.js";
import { editorsAt, saveTyping } from "./editors.js";
import { bringIn, read, readFolder, readVersions, refuseIfHuge } from "./files.js";
import { baseName } from "./formats.js";
import { openPath } from "./notebooks.js";

/** The path on the site of each of the book's notebooks, by name. */
const bookNotebooks = fetch("../course/contents.json", { cache: "no-cache" })
  .then((reply) => reply.json())
  .then((contents) => new Map(Object.entries(contents.notebooks)));

/** The book's notebook called `name`, as a file. */
export async function fetchFromBook(name) {
  const place = (await bookNotebooks).get(name);
  if (!place) throw new Error(`the book has no notebook called ${name}.`);
  return { format: "text", content: (await loadNotebook(`../../${place}`)).text };
}

/** Store and open a notebook. One that had its name is closed, and kept under another. */
async function openNew(path, file, what, book) {
  await saveTyping();
  const keptAs = await bringIn(path, file, { book });
  const earlier = editorsAt(keptAs);
  // Its Python is stopped first, or the new notebook could take that over.
  await Promise.allSettled(earlier.map((editor) => editor.context.sessionContext.shutdown()));
  await openPath(path);
  await Promise.allSettled(earlier.map((editor) => editor.close()));
  sayKeptAs(path, keptAs, what);
}

/** Open the notebook that the address names. `fromBook` is a promise of the book's, if it has one. */
export async function openWanted(path, fromBook) {
  if (await read(path)) return openPath(path);
  const wasDeleted = (await readVersions()).some((version) => version.path === path);
  if (!(await bookNotebooks).has(path)) {
    if (wasDeleted) throw new Error(`${path} was deleted. "Earlier versions" can bring it back.`);
    throw new Error(`neither this browser nor the book has one called ${path}.`);
  }
  await bringIn(path, await fromBook, { book: path, ifMissing: true });
  await openPath(path);
  const renamed = (await readFolder("")).find((file) => file.path !== path && file.origin?.book === path);
  if (wasDeleted) showNotice(`This is a fresh copy. "Earlier versions" has the ${path} that was deleted.`);
  else if (renamed) showNotice(`This is a fresh copy. You also have ${renamed.path}, in the list of files.`);
}

export async function upload(file) {
  refuseIfHuge(file.name, file.size);
  // A browser or a mail program may have added an ending, and the list of files hides ".name".
  const name = `${file.name.replace(/^\.+|(\.ipynb)?(\.txt|\.json)?$/gi, "") || "notebook"}.ipynb`;
  const content = await file.text();
  try {
    await openNew(name, { format: "text", content }, "the file that you uploaded");
  } catch (error) {
    throw new Error(error.message.replace(name, () => file.name));
  }
}

export async function freshCopy(path) {
  const { book, uploaded } = (await read(path)).origin ?? {};
  const fromBook = async (name) => openNew(path, await fetchFromBook(name), "a fresh copy from the book", name);
  if (book) return fromBook(book);
  if (uploaded) return openNew(path, { format: "json", content: uploaded }, "a fresh copy of the file that you uploaded");
  const name = baseName(path);
  const offer = (await bookNotebooks).has(name) ? { label: "It came from the book", action: () => fromBook(name) } : undefined;
  showNotice(`This browser does not know where ${path} came from. If it came from your instructor, upload that file again.`, false, offer);
}
