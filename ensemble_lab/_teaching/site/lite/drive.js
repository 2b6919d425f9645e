// JupyterLab's drive, answered from files.js. The list of files, the menus and Python all use it.
//
// JupyterLite's own drive overwrites without a trace, reads "%20" in a name as a space, and can be
// cut off half way through a rename. So none of its methods is left in use.

import { showNotice } from "./bar.js";
import { useDatabase } from "./database.js";
import { saveTyping } from "./editors.js";
import * as files from "./files.js";
import { baseName, bytesOf, inFormat, isInside, isNotebookPath } from "./formats.js";
import { app } from "./notebooks.js";

const EMPTY_NOTEBOOK = { cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 };
const NO_TIME = new Date(0).toISOString();

/** Python looks for new modules in a folder only when the folder's time has changed. */
let lastChange = NO_TIME;

const tidy = (path = "") => path.split("/").filter((part) => part && part !== ".").join("/");

function mimeType({ path, format }) {
  const type = app.docRegistry.getFileTypesForPath(path)[0]?.mimeTypes[0] ?? "text/plain";
  // JupyterLite downloads "text/plain" as it is stored, without decoding it.
  return type === "text/plain" && format === "base64" ? "application/octet-stream" : type;
}

/** What JupyterLab is told about a file. */
function model(file, content = null) {
  const { path, type, format, size = 0, created = NO_TIME, last_modified = NO_TIME } = file;
  return { path, name: baseName(path), type, format, size, created, last_modified, content, mimetype: mimeType(file), writable: true };
}

async function find(path) {
  let file = await files.read(tidy(path));
  // JupyterLite asks for a picture in a text cell by its address, where a space is "%20".
  if (!file && mimeType({ path }).startsWith("image/")) {
    file = await files.read(tidy(decodeURI(path.replace(/%(?![0-9a-f]{2})/gi, "%25"))));
  }
  if (!file) throw files.notFound(path);
  return file;
}

export function sayKeptAs(path, keptAs, now) {
  if (keptAs) showNotice(`${path} is now ${now}. The notebook that had this name is kept as ${keptAs}, in the list of files.`);
}

/** The chunks so far of each large upload. Nothing is stored until the last has come. */
const uploads = new Map();

async function upload(path, { content, chunk }) {
  if (chunk) {
    uploads.set(path, (chunk === 1 ? "" : uploads.get(path)) + atob(content));
    if (chunk !== -1) return model({ path, type: "file", format: "base64" });
    content = btoa(uploads.get(path));
    uploads.delete(path);
  }
  try {
    sayKeptAs(path, await files.bringIn(path, { format: "base64", content }), "the file that you uploaded");
  } catch (error) {
    showNotice(`Nothing was uploaded: ${error.message}`, true); // JupyterLab is silent about a dropped file.
    throw error;
  }
  return model(await find(path));
}

const versionsOf = async (path) => (await files.readVersions()).filter((version) => version.path === tidy(path));

const READS = {
  async get(path, { content, format } = {}) {
    const file = await find(path);
    if (file.type === "directory") file.last_modified = lastChange;
    if (!content) return model(file);
    if (file.type === "directory") return model(file, (await files.readFolder(file.path)).map((inner) => model(inner)));
    const converted = inFormat(file, format ?? file.format);
    return model(converted, converted.content);
  },

  async getDownloadUrl(path) {
    const file = await find(path);
    return URL.createObjectURL(new Blob([bytesOf(file)], { type: mimeType(file) }));
  },

  async listCheckpoints(path) {
    return (await versionsOf(path)).map(({ id, time }) => ({ id, last_modified: new Date(time).toISOString() }));
  },
};

const WRITES = {
  async save(path, options = {}) {
    path = tidy(path);
    if (options.type === "directory") return model(await files.write(path, { type: "directory", format: "json", content: null }));
    if (options.name) return upload(path, options); // Only an upload gives a name beside the path.
    const { format = "base64", content } = options;
    // Python empties a file before it writes to it, and "" is not json.
    return model(await files.write(path, { format: !content && format === "json" ? "text" : format, content: content || "" }));
  },

  async newUntitled({ path = "", type = "notebook", ext = "" } = {}) {
    const numbered = (stem, end) => (number) => tidy(`${path}/${stem}${number > 1 ? number - 1 : ""}${end}`);
    if (type === "directory") return model(await files.create(numbered("Untitled Folder", "")));
    if (type === "notebook") return model(await files.create(numbered("Untitled", ".ipynb"), { format: "json", content: EMPTY_NOTEBOOK }));
    return model(await files.create(numbered("untitled", ext.replace(/^(?=[^.])/, ".")), { format: "text", content: "" }));
  },

  async rename(from, to) {
    sayKeptAs(tidy(to), await files.move(tidy(from), tidy(to)), `the notebook that was called ${tidy(from)}`);
    return model(await find(to));
  },

  async copy(path, folder) {
    return model(await files.duplicate(tidy(path), tidy(`${folder}/${baseName(path)}`)));
  },

  async delete(path) {
    path = tidy(path);
    await files.remove(path);
    const kept = (await files.readVersions()).filter((version) => version.path === path || isInside(version.path, path));
    if (kept.some((version) => isNotebookPath(version.path))) showNotice(`${path} was deleted. "Earlier versions" can bring it back.`);
  },

  clearStorage: () => files.remove(""),

  /** JupyterLab asks for one when a file is first opened, and when Save is pressed. */
  async createCheckpoint(path) {
    await files.checkpoint(tidy(path), (await versionsOf(path)).length ? files.SAVED_BY_YOU : "First opened");
    return (await READS.listCheckpoints(path)).at(-1) ?? { id: "", last_modified: NO_TIME };
  },

  async restoreCheckpoint(path, id) {
    await files.restore((await versionsOf(path)).find((version) => version.id === id));
  },

  async deleteCheckpoint() {},
};

export function takeOverDrive() {
  const drive = app.serviceManager.contents.defaultDrive;
  useDatabase(drive.storage.then((storage) => storage.ready().then(() => storage.config().name)));
  Object.assign(drive, READS);
  for (const [name, write] of Object.entries(WRITES)) {
    drive[name] = async (...values) => {
      await saveTyping(); // So a copy, or a deleted file's last version, has the last key that was pressed.
      return write(...values);
    };
  }
  files.onChange((news) => {
    if (news.type !== "save") lastChange = new Date().toISOString();
    drive.fileChanged.emit(news);
  });
}
