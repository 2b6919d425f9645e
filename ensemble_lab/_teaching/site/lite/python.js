// The bar's line about Python: how far it has loaded, and what a notebook's kernel is doing.

import { element } from "./bar.js";
import { fileName, fileText } from "./notebooks.js";
import { makeStoppable, restart } from "./stop.js";
import { provideWorkers } from "./workers.js";

const STEPS = ["", "downloading Python", "downloading NumPy and the course", "starting"];

/** The line about Python. A `step` of null shows a bar with no known end. */
function showPython(words, { step, problem = false } = {}) {
  const row = element("python");
  const progress = row.querySelector("progress");
  row.querySelector("p").textContent = words;
  row.querySelector("a").hidden = !problem;
  row.classList.toggle("course-problem", problem);
  progress.hidden = step === undefined;
  if (step) progress.value = step / STEPS.length;
  else progress.removeAttribute("value");
}

const READY = "Python is ready. Shift+Enter runs a cell.";
const NO_NOTEBOOK = "Python starts when a notebook is open. Double-click one in the list of files, or upload one.";
const TRY_AGAIN = "Check your connection and reload this page. Your work is safe, and Download still works.";

/** Act on a message from worker.js. */
function hear({ step, ready, failed, cause, fetching, fetched, notFetched, ended }, worker) {
  if (step) {
    showPython(`Loading Python, step ${step} of 3: ${STEPS[step]}. You can read and type meanwhile.`, { step });
  } else if (failed) {
    const lastLine = cause.trim().split("\n").at(-1).replace(/\S+:\/\/\S*\//g, "");
    showPython(`Python could not be loaded from ${failed}. ${TRY_AGAIN} (${lastLine.slice(0, 100)})`, { problem: true });
  } else if (fetching) {
    showPython(`Downloading ${fetching}, which this cell needs.`, { step: null });
  } else if (notFetched) {
    showPython(`${notFetched} could not be downloaded. Check your connection, and run the cell again.`, { problem: true });
  } else if (ready || fetched) {
    showPython(READY);
  } else if (ended) {
    restart(worker, ended);
  }
}

/** Begin to load Python, while JupyterLab is still loading. */
export function listenToWorkers() {
  provideWorkers(hear);
}

/** Send the notebook along with its hand-in cell. See `open_notebook` in notebook/browser.py. */
function sendWithLastCell(panel, kernel) {
  const execute = kernel.requestExecute.bind(kernel);
  kernel.requestExecute = (content, dispose, metadata) => {
    if (!/\bcheck_notebook\(/.test(content.code)) return execute(content, dispose, metadata);
    const notebook = { name: fileName(panel), text: fileText(panel) };
    return execute(content, dispose, { ...metadata, ensemble_lab_notebook: notebook });
  };
}

export function showNoNotebook() {
  showPython(NO_NOTEBOOK);
}

/** Follow the kernel of a notebook that has just been opened. */
export function watchKernel(panel) {
  const session = panel.sessionContext;
  const connect = () => {
    const kernel = session.session?.kernel;
    if (!kernel) return;
    sendWithLastCell(panel, kernel);
    makeStoppable(kernel);
  };
  session.kernelChanged.connect(connect);
  connect();
}
