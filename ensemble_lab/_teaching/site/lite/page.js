// The course's bar above JupyterLite: this connects its parts, and opens the notebook that the
// book's link names.

import { element, reported, showNotice } from "./bar.js";
import { connectCopies, showCopies } from "./copies.js";
import { takeOverDrive } from "./drive.js";
import { watchDocument } from "./editors.js";
import { adoptCheckpoints } from "./files.js";
import { showHistory } from "./history.js";
import { app, appCreated, inView, isNotebook, openNotebooks } from "./notebooks.js";
import { listenToWorkers, showNoNotebook, watchKernel } from "./python.js";
import { fetchFromBook, freshCopy, openWanted, upload } from "./sources.js";

const NARROW_PIXELS = 800;

const watched = new WeakSet();

function followCurrentTab() {
  [...app.shell.widgets("main")].forEach(watchDocument);
  for (const panel of openNotebooks()) {
    if (watched.has(panel.context)) continue;
    watched.add(panel.context);
    panel.context.pathChanged.connect(followCurrentTab);
    watchKernel(panel);
  }
  const current = inView();
  for (const id of ["download", "disk", "fresh"]) element(id).disabled = !isNotebook(current);
  showCopies();
  if (!openNotebooks().length) showNoNotebook();
  if (!isNotebook(current)) return;
  // A reload opens the notebook that the address names.
  const address = new URL(location.href);
  address.searchParams.set("notebook", current.context.path);
  if (address.href !== location.href) history.replaceState(history.state, "", address);
}

function connectButtons() {
  const chooser = element("file");
  element("fresh").onclick = reported("No fresh copy was made", () => freshCopy(inView().context.path));
  element("earlier").onclick = reported("The earlier versions could not be listed", showHistory);
  element("upload").onclick = () => chooser.click();
  chooser.onchange = reported("Nothing was uploaded", () => upload(chooser.files[0]).finally(() => (chooser.value = "")));
  element("upload").disabled = element("earlier").disabled = false;
}

async function start() {
  const wanted = new URL(location.href).searchParams.get("notebook");
  // It arrives while JupyterLab starts. A failure matters only if the browser has no copy.
  const fromBook = fetchFromBook(wanted);
  fromBook.catch(() => {});
  await appCreated();
  takeOverDrive();
  adoptCheckpoints().catch(console.error);
  await app.restored;
  new ResizeObserver(() => app.shell.fit()).observe(element("bar"));
  app.shell.currentChanged.connect(followCurrentTab);
  app.shell.layoutModified.connect(() => inView() && followCurrentTab());
  connectButtons();
  connectCopies();
  if (openNotebooks().length || wanted === null) followCurrentTab();
  if (wanted === null) return;
  if (innerWidth < NARROW_PIXELS) app.shell.collapseLeft();
  if (document.hidden) {
    // JupyterLab looks for no kernel in a background tab, and would ask the student to choose one.
    await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    await app.serviceManager.kernelspecs.refreshSpecs();
  }
  await openWanted(wanted, fromBook);
}

element("disk").hidden = !window.showSaveFilePicker;
listenToWorkers();
start().catch((error) => {
  showNoNotebook();
  showNotice(`The notebook could not be opened: ${error.message ?? error}`, true);
});
