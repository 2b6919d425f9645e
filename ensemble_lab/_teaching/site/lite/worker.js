// The worker that Python runs in. The page starts it before JupyterLab has loaded, and later names
// the script of JupyterLite's kernel, which then finds Python ready or on its way.

import { limitOutput } from "./output.js";
import { fetchedNow, loadPython, siteContents } from "./packages.js";

const MB = 2 ** 20;
const MEMORY = 1024 * MB;
/** Memory grows by at most this much for a small object. */
const SMALL_GROWTH = 128 * MB;
const LOOK_EVERY_MS = 100;
const SIGINT = 2;

const post = self.postMessage.bind(self);
const tell = (news) => post({ ensembleLab: news });
const output = limitOutput(post);

self.postMessage = (message, transfer) => {
  if (message._kernelMessage) return output.add(message._kernelMessage);
  if (!message._logMessage) output.end(); // All else is the reply to a request.
  post(message, transfer);
};

// Stop
//
// A busy worker gets no messages, and shared memory needs headers that a plain host does not send.
// But it can read a blob's address, and the page withdraws that address to ask for a stop.

let stopAddress;
let nextLook = 0;
let downloading = false;

function isThere(address) {
  try {
    return Boolean(fetchedNow(address));
  } catch {
    return false;
  }
}

/** Running Python reads this very often, as Pyodide's interrupt buffer. */
const signals = {
  get 0() {
    if (Date.now() < nextLook || downloading) return 0;
    output.sendIfDue();
    const asked = stopAddress && !isThere(stopAddress);
    nextLook = Date.now() + LOOK_EVERY_MS;
    if (!asked) return 0;
    stopAddress = undefined;
    tell({ interrupted: true });
    return SIGINT;
  },
  set 0(_) {},
};

// Memory

const grow = WebAssembly.Memory.prototype.grow;

/** A large request fails with MemoryError. If a small one fails, Python cannot even report that. */
WebAssembly.Memory.prototype.grow = function (pages) {
  const growth = pages * 2 ** 16;
  if (this.buffer.byteLength + growth <= MEMORY) return grow.call(this, pages);
  if (growth <= SMALL_GROWTH) tell({ ended: "memory" });
  throw new RangeError("Python has no more memory");
};

// Starting

/** Whether the package has arrived. An interruption would leave half of it installed. */
function downloadWithNews(download, name) {
  tell({ fetching: name });
  downloading = true;
  try {
    download(name);
    tell({ fetched: name });
    return true;
  } catch (error) {
    console.error(error);
    tell({ notFetched: name });
    return false;
  } finally {
    downloading = false;
  }
}

async function start() {
  let source = location.href;
  try {
    tell({ step: 1 });
    const contents = await siteContents();
    source = contents.pyodide;
    const { pyodide, packageOf, download } = await loadPython(contents, tell);
    pyodide.loadPackagesFromImports = async () => []; // The kernel calls it with each cell's text.
    pyodide.pyimport("ensemble_lab._grader.notebook.browser_start").start(packageOf, (name) => downloadWithNews(download, name));
    pyodide.setInterruptBuffer(signals);
    // The kernel would only log a crash, and leave its cell running for ever.
    Object.defineProperty(pyodide._api, "on_fatal", { get: () => () => tell({ ended: "crash" }), set() {} });
    return pyodide;
  } catch (error) {
    tell({ failed: new URL(source).host, cause: error.message });
    throw error;
  }
}

self.coursePython = start();
self.coursePython.catch(console.error);

/** The messages that came for the kernel while its script was loading. */
let held = [];

async function loadKernel(script) {
  try {
    await import(script);
  } catch (error) {
    return tell({ failed: location.host, cause: error.message });
  }
  const messages = held;
  held = undefined;
  for (const data of messages) self.dispatchEvent(new MessageEvent("message", { data }));
}

self.addEventListener("message", (event) => {
  const ours = event.data.ensembleLab;
  if (ours || held) event.stopImmediatePropagation();
  if (!ours) held?.push(event.data);
  else if (ours.kernelScript) loadKernel(ours.kernelScript);
  else stopAddress = isThere(ours.stopAddress) ? ours.stopAddress : undefined;
});
