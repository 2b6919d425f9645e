// Stop: a cell is interrupted, and if that does not end it, Python is restarted.

import { reported, showNotice } from "./bar.js";
import { saveTyping } from "./editors.js";
import { app, openNotebooks } from "./notebooks.js";
import { workers } from "./workers.js";

/** How long Python has to notice the request, and then to end the cell. */
const NOTICE_MS = 4000;
const END_MS = 12_000;
const CAUSES = {
  busy: "The cell did not stop when asked",
  memory: "The cell used up Python's memory",
  crash: "Python crashed",
};

const kernelOf = (panel) => panel.sessionContext.session?.kernel;
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** For each kernel, the cells that were sent to it and have not ended. The first is running. */
const unfinished = new WeakMap();
const stopping = new WeakSet();
const restarted = new WeakSet();

/** Run the cells above the one that was running. The student is then left at that one. */
async function runAbove(panel, cellId) {
  const index = panel.content.widgets.findIndex((cell) => cell.model.id === cellId);
  if (panel.isDisposed || index < 0) throw new Error("that cell is no longer open. Run the cells that you need, from the top.");
  document.getElementById("course-dismiss").click();
  app.shell.activateById(panel.id);
  panel.content.activeCellIndex = index;
  await app.commands.execute("notebook:run-all-above");
}

/** Restart the Python of this worker, and say why. `cause` is a key of CAUSES. */
export const restart = reported("Python could not be restarted. Reload this page. The cause", async (worker, cause) => {
  const panel = openNotebooks().find((panel) => kernelOf(panel)?.id === worker.kernelId);
  if (!panel || restarted.has(worker)) return;
  restarted.add(worker);
  const cellId = unfinished.get(kernelOf(panel))[0]?.cellId;
  worker.terminate();
  await saveTyping();
  await panel.sessionContext.restartKernel();
  const offer = cellId && { label: "Run the cells above it again", action: () => runAbove(panel, cellId) };
  showNotice(`${CAUSES[cause]}, so Python was restarted. Your text is kept, but Python has forgotten every variable and function.`, false, offer);
});

async function stop(kernel) {
  const worker = workers.get(kernel.id);
  if (!worker?.isReady || kernel.status !== "busy" || stopping.has(worker)) return;
  stopping.add(worker);
  const ended = new Promise((resolve) => {
    kernel.statusChanged.connect(function whenNotBusy(_, status) {
      if (status === "busy") return;
      kernel.statusChanged.disconnect(whenNotBusy);
      worker.allowRunning();
      resolve(true);
    });
  });
  const endsWithin = (milliseconds) => Promise.race([ended, pause(milliseconds)]);
  const before = worker.interruptions;
  worker.interrupt();
  const hasEnded = (await endsWithin(NOTICE_MS)) || (worker.interruptions > before && (await endsWithin(END_MS)));
  stopping.delete(worker);
  if (!hasEnded) await restart(worker, "busy");
}

/** The toolbar, the menu and the keyboard all call `interrupt`. JupyterLite's only empties the queue. */
export function makeStoppable(kernel) {
  const requests = [];
  unfinished.set(kernel, requests);
  const execute = kernel.requestExecute.bind(kernel);
  kernel.requestExecute = (content, dispose, metadata) => {
    const future = execute(content, dispose, metadata);
    const request = { cellId: metadata?.cellId };
    const forget = () => requests.splice(requests.indexOf(request), 1);
    requests.push(request);
    future.done.then(forget, forget);
    return future;
  };
  const emptyQueue = kernel.interrupt.bind(kernel);
  kernel.interrupt = async () => {
    await Promise.all([emptyQueue(), stop(kernel)]);
  };
}
