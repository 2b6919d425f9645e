// Keeps each open document and its stored file the same: it saves as the student types, and
// follows a change that another tab, an upload or Python has made.

import { showNotice } from "./bar.js";
import { inTurn, onChange, saveEdit } from "./files.js";
import { inFormat, parsed, textOf, textOfCells, withUnixLines } from "./formats.js";
import { app } from "./notebooks.js";

const SAVE_TYPING_MS = 300;
const SAVE_OUTPUT_MS = 2000;

const otherTabs = new BroadcastChannel(`ensemble-lab ${new URL("..", location.href).pathname} opened`);
const editors = new Map();
const listeners = [];

/** `listener(editor, afterSave)` is called after each change, and after each save, even a failed one. */
export const onEditorChange = (listener) => listeners.push(listener);
export const editorOf = (widget) => editors.get(widget?.context);
export const allEditors = () => [...editors.values()];
export const editorsAt = (path) => allEditors().filter((editor) => editor.path === path);

/** Save what has been typed. An editor reports its own failure. */
export function saveTyping() {
  return Promise.allSettled(allEditors().filter((editor) => editor.typed).map((editor) => editor.save()));
}

class Editor {
  /** The stored file as it was last seen, and the error of the last save if that failed. */
  file;
  error;
  isSaving = false;
  openedAt = Date.now();
  #changes = 0;
  #timer;
  #dueAt = Infinity;
  /** The text that was stored, and the text that was shown, when the two last agreed. */
  #base;
  #agreed;

  constructor(context) {
    this.context = context;
    this.#base = this.#agreed = this.text;
    context.save = () => this.#saveOnRequest();
    context.model.contentChanged.connect(() => {
      this.#changes += 1;
      this.saveWithin(this.typed ? SAVE_TYPING_MS : SAVE_OUTPUT_MS);
      this.#tell(false);
    });
    this.saveWithin(0);
  }

  get path() {
    return this.context.path;
  }

  get isNotebook() {
    return Boolean(this.context.model.cells);
  }

  get text() {
    const { model } = this.context;
    return this.isNotebook ? textOfCells(model.sharedModel.cells) : textOf(this.#shown());
  }

  /** Whether it shows text that is not stored yet. */
  get typed() {
    return this.text !== this.#agreed;
  }

  #shown() {
    const { model, path } = this.context;
    return parsed(path, this.isNotebook ? { format: "json", content: model.toJSON() } : { format: "text", content: model.toString() });
  }

  #tell(afterSave) {
    listeners.forEach((listener) => listener(this, afterSave));
  }

  saveWithin(milliseconds) {
    if (this.#dueAt <= performance.now() + milliseconds) return;
    this.#dueAt = performance.now() + milliseconds;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save().catch(console.error), milliseconds);
  }

  save() {
    return inTurn(() => this.#save());
  }

  /** At these signals JupyterLab drops the pictures that no cell shows, and updates its status bar. */
  async #saveOnRequest() {
    this.context.saveState.emit("started");
    try {
      await this.save();
    } finally {
      this.context.saveState.emit(this.error ? "failed" : "completed");
    }
  }

  async #save() {
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
    if (this.context.isDisposed) return;
    const { path, text, typed } = this;
    const changes = this.#changes;
    let saved;
    try {
      this.isSaving = true;
      saved = await saveEdit(path, this.#shown(), { base: this.#base, typed, dirty: this.context.model.dirty });
    } catch (error) {
      const cause = error.name === "QuotaExceededError" ? "The browser's storage is full." : `The cause: ${error.message}`;
      if (!this.error) showNotice(`${path} could not be saved in this browser. Download it now. ${cause}`, true);
      this.error = error;
      if (!this.context.isDisposed) this.#tell(true);
      throw error;
    } finally {
      this.isSaving = false;
    }
    if (this.context.isDisposed) return;
    const { outcome, file } = saved;
    this.error = undefined;
    if (outcome === "deleted" || outcome === "outdated") {
      if (this.typed) return this.#save(); // A key was pressed meanwhile.
      if (outcome === "deleted") return this.#dispose(`${path} was deleted, so it is closed. "Earlier versions" can bring it back.`);
      this.#show(file);
      showNotice(`${path} was changed outside this editor. "Earlier versions" has what it held before.`);
    } else {
      this.#agreed = text;
      if (changes === this.#changes) this.context.model.dirty = false;
    }
    if (outcome === "repaired") showNotice(`${path} was overwritten with something that is no notebook, so it was saved again from this page.`);
    if (outcome === "separated") showNotice(`${path} was changed elsewhere while you typed. Both are kept: you are now in ${file.path}.`, true);
    this.file = file;
    this.#base = textOf(file);
    this.#tell(true);
  }

  #show(file) {
    const { model } = this.context;
    if (this.isNotebook) model.fromJSON(file.content);
    else model.fromString(withUnixLines(inFormat(file, "text").content));
    model.dirty = false;
    this.#agreed = this.text;
  }

  /** Save and close it. If it cannot be saved, it stays open. */
  close(notice) {
    return inTurn(async () => {
      do await this.#save();
      while (!this.context.isDisposed && this.typed);
      if (!this.context.isDisposed) this.#dispose(notice);
    });
  }

  #dispose(notice) {
    this.context.sessionContext.shutdown().catch(console.error);
    for (const widget of [...app.shell.widgets("main")]) {
      if (widget.context === this.context) widget.dispose();
    }
    if (notice) showNotice(notice);
  }
}

const watched = new WeakSet();

/** Take charge of saving a document that has been opened. */
export async function watchDocument({ context }) {
  if (!context || watched.has(context)) return;
  watched.add(context);
  await context.ready;
  if (context.isDisposed || context.contentsModel.format === "base64") return;
  const editor = new Editor(context);
  editors.set(context, editor);
  context.disposed.connect(() => editors.delete(context));
  if (editor.isNotebook) otherTabs.postMessage({ path: editor.path, openedAt: editor.openedAt });
}

// The tab that opened a notebook last keeps it, since each tab runs a Python of its own.
otherTabs.onmessage = ({ data: { path, openedAt } }) => {
  for (const editor of editorsAt(path).filter((editor) => editor.openedAt < openedAt)) {
    editor.close(`${path} was opened in another tab, so it is closed here. Your work is saved.`).catch(console.error);
  }
};

onChange(({ oldValue, newValue, fromOtherTab }) => {
  for (const editor of editorsAt((newValue ?? oldValue).path)) {
    if (fromOtherTab || !editor.isSaving) editor.saveWithin(SAVE_TYPING_MS);
  }
});

// A phone may end a hidden page without warning.
document.addEventListener("visibilitychange", saveTyping);
