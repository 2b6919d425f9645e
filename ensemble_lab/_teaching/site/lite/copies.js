// Copies outside the browser: downloads, a file on disk, and the line that says whether one is due.

import { element, reported, showNotice, timeInWords } from "./bar.js";
import { allEditors, editorOf, onEditorChange } from "./editors.js";
import { noteCopy, read, readPaths } from "./files.js";
import { baseName, isNotebookPath, parsed, textOf } from "./formats.js";
import { fileText, inView, openNotebooks } from "./notebooks.js";

/** Whether the browser has promised not to clear this site's storage by itself. */
let lasting = false;
let asked = false;
/** For each editor that also saves to a file on disk: the file's `handle`, what was last `written`, and its `text`. */
const onDisk = new WeakMap();

/** Some browsers put the question to the student, so it waits until there is work to keep. */
async function askForLastingStorage() {
  if (asked) return;
  asked = true;
  lasting = Boolean(await navigator.storage?.persist?.());
  showCopies();
}

function isOnlyCopy(editor) {
  if (!editor.isNotebook || !editor.file) return false;
  return editor.text !== (onDisk.get(editor)?.text ?? editor.file.copy?.text ?? "");
}

function copyInWords(editor) {
  const { how, time } = editor.file.copy ?? {};
  const last = { download: "your download", disk: "it was saved to a file", upload: "you uploaded it" }[how];
  const disk = onDisk.get(editor);
  if (disk) return `Also ${disk.text === editor.text ? "saved" : "saving"} to ${disk.handle.name}, while it stays open.`;
  if (!isOnlyCopy(editor)) return last ? `No changes since ${last}, ${timeInWords(time)}.` : "No changes yet.";
  return last ? `Changed since ${last}, ${timeInWords(time)}.` : "Not downloaded yet: this is the only copy.";
}

function setText(id, words) {
  if (element(id).textContent !== words) element(id).textContent = words;
}

export function showCopies() {
  const editor = editorOf(inView());
  const known = Boolean(editor?.isNotebook && editor.file);
  const atRisk = known && !onDisk.has(editor) && isOnlyCopy(editor);
  let place = "in this browser alone";
  if (known && !atRisk) place = "in this browser";
  else if (atRisk && !lasting) place += ", which may delete it";
  let saved = `Your work is kept ${place}.`;
  if (editor?.error) saved = "NOT SAVED. Download it now.";
  else if (known) saved = `${editor.typed ? "Saving" : "Saved"} ${place}.`;
  setText("saved", saved);
  setText("copy", known && !editor.error ? copyInWords(editor) : "");
  element("storage").classList.toggle("course-at-risk", Boolean(editor?.error) || (atRisk && !lasting));
  element("download").classList.toggle("course-due", Boolean(editor?.error) || atRisk);
  if (atRisk) askForLastingStorage();
}

export async function download(panel) {
  const editor = editorOf(panel);
  saveFile(baseName(editor.path), fileText(panel));
  // If the storage is full, the download has been made all the same.
  await noteCopy(editor.path, editor.text, "download").catch(console.error);
}

/** The Download of JupyterLab's menus clicks a link that holds the file. */
async function noticeDownload({ target }) {
  if (!target.matches?.("a[download][href^='data:']") || !isNotebookPath(target.download)) return;
  const content = decodeURIComponent(target.href.slice(target.href.indexOf(",") + 1));
  const text = textOf(parsed(target.download, { format: "text", content }));
  for (const path of (await readPaths()).filter((path) => baseName(path) === baseName(target.download))) {
    if (textOf(await read(path)) === text) await noteCopy(path, text, "download");
  }
}

// A file on disk

async function chooseFile(panel) {
  const types = [{ description: "Jupyter notebook", accept: { "application/x-ipynb+json": [".ipynb"] } }];
  let handle;
  try {
    handle = await showSaveFilePicker({ suggestedName: baseName(panel.context.path), types });
  } catch (error) {
    if (error.name === "AbortError") return;
    throw error;
  }
  onDisk.set(editorOf(panel), { handle });
  await saveToDisk(editorOf(panel));
}

async function saveToDisk(editor) {
  const disk = onDisk.get(editor);
  if (!disk || disk.isWriting) return;
  disk.isWriting = true;
  try {
    // The student may type while the file is written, so this goes on until there is nothing new.
    while (!editor.context.isDisposed && disk.written !== fileText(editor)) {
      const [written, text] = [fileText(editor), editor.text];
      const found = await (await disk.handle.getFile()).text();
      if (disk.written !== undefined && found !== disk.written) throw new Error("something else has changed that file.");
      const stream = await disk.handle.createWritable();
      await stream.write(written);
      await stream.close();
      Object.assign(disk, { written, text });
      if (text !== editor.file?.copy?.text) await noteCopy(editor.path, text, "disk").catch(console.error);
      if (editor.text === text) break; // New output alone waits for the next save.
    }
  } catch (error) {
    onDisk.delete(editor);
    showNotice(`Your work is no longer saved to ${disk.handle.name} on your computer: ${error.message}`, true);
  }
  disk.isWriting = false;
  showCopies();
}

export function connectCopies() {
  element("download").onclick = () => download(inView());
  element("disk").onclick = reported("Nothing was saved to a file", () => chooseFile(inView()));
  document.addEventListener("click", noticeDownload);
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("button.ensemble-lab-hand-in")) return;
    download(openNotebooks().find((panel) => panel.node.contains(target)) ?? inView());
  });
  onEditorChange((editor, afterSave) => {
    if (afterSave) saveToDisk(editor);
    showCopies();
  });
  addEventListener("beforeunload", (event) => {
    if (!lasting && allEditors().some(isOnlyCopy)) event.preventDefault();
  });
  navigator.storage?.persisted?.().then((answer) => (lasting ||= answer));
}
