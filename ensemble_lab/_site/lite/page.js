// The course's bar above JupyterLite. It opens the notebook that the book's link names, saves as
// the student types, and moves notebooks in and out of the browser.

import { element, reported, showNotice } from "./bar.js";
import { app, appRestored, fileName, fileText, isNotebook, openNotebooks, openPath, panelsOf } from "./notebooks.js";
import { listenToWorkers, showNoNotebook, watchKernel } from "./python.js";

const SAVE_AFTER_MS = 700;
const NARROW_PIXELS = 800;

const otherTabs = new BroadcastChannel(`ensemble-lab ${new URL("..", location.href).pathname}`);
/** The path on the site of each of the book's notebooks. */
let bookNotebooks;

/** For each open notebook, a promise that ends with the last action that `inTurn` was given. */
const lastAction = new WeakMap();

/** Run `action` when the notebook's earlier actions have ended, unless it is closed by then. */
function inTurn(context, action) {
  const earlier = lastAction.get(context) ?? Promise.resolve();
  const result = earlier.then(() => (context.isDisposed ? undefined : action()));
  lastAction.set(context, Promise.allSettled([result]));
  return result;
}

/** If two saves overlap, JupyterLab says that the file has "changed on disk". So they take turns. */
function saveInTurn(context) {
  const save = context.save.bind(context);
  context.save = () => inTurn(context, save);
}

/** This waits for any save that has begun, which could otherwise write to the old path later. */
function closeNotebook(panel) {
  return inTurn(panel.context, async () => {
    const stopped = panel.sessionContext.shutdown();
    panel.dispose();
    await stopped;
  });
}

function saveOnChange({ context }) {
  let waiting = false;
  const save = reported("Your work could not be saved in this browser. Download it now. The cause", () => {
    waiting = false;
    return context.save();
  });
  context.model.contentChanged.connect(() => {
    if (waiting) return;
    waiting = true;
    setTimeout(save, SAVE_AFTER_MS);
  });
}

/** Two tabs would save over each other's work, so the one that opened a notebook last keeps it. */
async function giveWay(path) {
  for (const panel of panelsOf(path)) {
    if (panel.context.model.dirty) {
      showNotice(`${path} is also open in another tab. Download it here, then close one of the two.`, true);
    } else {
      await closeNotebook(panel);
      showNotice(`${path} was opened in another tab, so it is closed here. Your work is saved.`);
    }
  }
}

const watched = new WeakSet();

function watch(panel) {
  if (watched.has(panel.context)) return;
  watched.add(panel.context);
  otherTabs.postMessage(panel.context.path);
  saveInTurn(panel.context);
  panel.context.ready.then(() => saveOnChange(panel));
  panel.context.pathChanged.connect(followCurrentTab);
  watchKernel(panel);
}

function followCurrentTab() {
  openNotebooks().forEach(watch);
  const current = app.shell.currentWidget;
  element("download").disabled = !isNotebook(current);
  element("fresh").disabled = !isNotebook(current) || !bookNotebooks.has(fileName(current));
  if (!openNotebooks().length) showNoNotebook();
  if (!isNotebook(current)) return;
  // A reload opens the notebook that the address names.
  const address = new URL(location.href);
  address.searchParams.set("notebook", current.context.path);
  history.replaceState(history.state, "", address);
}

// The browser's storage

/** This reads the folder, so that a fault in the storage is an error and never a plain "no". */
async function isStored(path) {
  const folder = await app.serviceManager.contents.get(path.split("/").slice(0, -1).join("/"), { content: true });
  return folder.content.some((entry) => entry.path === path);
}

/** Close the notebook called `name` and rename it, and return its new name. */
async function setAside(name) {
  let number = 1;
  const kept = () => name.replace(/\.ipynb$/, `-earlier-${number}.ipynb`);
  while (await isStored(kept())) number += 1;
  for (const panel of panelsOf(name)) {
    await panel.context.save();
    await closeNotebook(panel);
  }
  await app.serviceManager.contents.rename(name, kept());
  return kept();
}

/** Store and open a notebook. One that had its name is kept under another. */
async function bringIn(name, content, origin) {
  if (await isStored(name)) {
    const kept = await setAside(name);
    showNotice(`${name} is now ${origin}. Your earlier work is kept as ${kept}, in the list of files.`);
  }
  await app.serviceManager.contents.save(name, { type: "notebook", format: "json", content });
  await openPath(name);
}

async function bringFromBook(name) {
  const { text } = await loadNotebook(`../../${bookNotebooks.get(name)}`);
  await bringIn(name, JSON.parse(text), "a fresh copy from the book");
}

async function upload(file) {
  const content = await file.text().then(JSON.parse).catch(() => null);
  if (!file.name.endsWith(".ipynb") || !Array.isArray(content?.cells)) {
    throw new Error(`${file.name} is cut off, damaged or not a notebook. Download it again as an .ipynb file.`);
  }
  await bringIn(file.name, content, "the file that you uploaded");
}

function download(panel) {
  saveFile(fileName(panel), fileText(panel));
}

// Starting

function connectButtons() {
  const chooser = element("file");
  element("download").onclick = () => download(app.shell.currentWidget);
  element("fresh").onclick = reported("No fresh copy was made", () => bringFromBook(fileName(app.shell.currentWidget)));
  element("upload").onclick = () => chooser.click();
  element("upload").disabled = false;
  chooser.onchange = reported("Nothing was uploaded", () => upload(chooser.files[0]).finally(() => (chooser.value = "")));
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("button.ensemble-lab-hand-in")) return;
    download(openNotebooks().find((panel) => panel.node.contains(target)) ?? app.shell.currentWidget);
  });
}

async function start() {
  const wanted = new URL(location.href).searchParams.get("notebook");
  const contents = await (await fetch("../course/contents.json", { cache: "no-cache" })).json();
  bookNotebooks = new Map(Object.entries(contents.notebooks));
  await appRestored();
  new ResizeObserver(() => app.shell.fit()).observe(element("bar"));
  app.shell.currentChanged.connect(followCurrentTab);
  openNotebooks().forEach(watch);
  connectButtons();
  otherTabs.onmessage = ({ data }) => giveWay(data);
  navigator.storage?.persist(); // Otherwise a browser that is short of space may delete the work.
  if (wanted === null) return showNoNotebook();
  if (innerWidth < NARROW_PIXELS) app.shell.collapseLeft();
  if (await isStored(wanted)) await openPath(wanted);
  else if (bookNotebooks.has(wanted)) await bringFromBook(wanted);
  else throw new Error(`neither this browser nor the book has one called ${wanted}.`);
}

element("notice").querySelector("button").onclick = () => (element("notice").hidden = true);
listenToWorkers();
start().catch((error) => {
  showNoNotebook();
  showNotice(`The notebook could not be opened: ${error.message ?? error}`, true);
});
