// The bar's line about Python: how far it has loaded, and what a notebook's kernel is doing.

import { element } from "./bar.js";
import { fileName, fileText } from "./notebooks.js";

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

/** Show a message from `loader.js`. */
function showNews({ step, failed, cause, fetching, fetched, notFetched }) {
  if (step) {
    const first = "The first visit can take a minute. You can read and type meanwhile.";
    showPython(`Loading Python, step ${step} of 3: ${STEPS[step]}. ${first}`, { step });
  } else if (failed) {
    showPython(`Python could not be loaded from ${failed}. ${TRY_AGAIN} (${cause.slice(0, 160)})`, { problem: true });
  } else if (fetching) {
    showPython(`Downloading what this cell needs: ${fetching}.`, { step: null });
  } else if (notFetched) {
    const words = `Some of these could not be downloaded: ${notFetched}. Check your connection, and run the cell again.`;
    showPython(words, { problem: true });
  } else if (fetched) {
    showPython(READY);
  }
}

/** JupyterLite keeps its kernels' workers to itself, so listen to each as it is made. */
export function listenToWorkers() {
  window.Worker = class extends Worker {
    constructor(...values) {
      super(...values);
      this.addEventListener("message", ({ data }) => data?.ensembleLab && showNews(data.ensembleLab));
    }
  };
}

/** Send the notebook along with its hand-in cell. See `open_notebook` in checks/_browser.py. */
function sendWithLastCell(panel, kernel) {
  const execute = kernel.requestExecute.bind(kernel);
  kernel.requestExecute = (content, dispose, metadata) => {
    if (!/\bcheck_notebook\(/.test(content.code)) return execute(content, dispose, metadata);
    const notebook = { name: fileName(panel), text: fileText(panel) };
    return execute(content, dispose, { ...metadata, ensemble_lab_notebook: notebook });
  };
}

function showWhenReady(session) {
  session.statusChanged.connect((_, status) => {
    const starting = element("python").textContent.includes("step 3");
    if (status === "idle" && starting) showPython(READY);
  });
}

export function showNoNotebook() {
  showPython(NO_NOTEBOOK);
}

/** Follow the kernel of a notebook that has just been opened. */
export function watchKernel(panel) {
  const session = panel.sessionContext;
  const connect = () => session.session?.kernel && sendWithLastCell(panel, session.session.kernel);
  session.kernelChanged.connect(connect);
  connect();
  showWhenReady(session);
}
