// The page's side of the workers that Python runs in. JupyterLite keeps its workers to itself, so
// this takes the place of the browser's `Worker` and hands it ours: see worker.js.

const KERNEL_SCRIPT = /\/comlink\.worker\b/;
const KERNEL_OPTIONS = {
  pyodideUrl: new URL("loader.js", import.meta.url).href,
  // The kernel would install these one by one. packages.js has loaded all but jedi, which is not used.
  loadPyodideOptions: { packages: ["comm", "ipykernel", "ipython", "jedi", "micropip", "piplite", "pyodide-kernel"] },
};

/** The worker of each kernel, by the kernel's id. */
export const workers = new Map();

class PythonWorker extends Worker {
  /** What the worker last said. */
  news = { step: 1 };
  isReady = false;
  interruptions = 0;
  onNews = undefined;

  constructor() {
    super(new URL("worker.js", import.meta.url), { type: "module" });
    this.allowRunning();
    this.addEventListener("error", ({ message }) => this.hear({ failed: location.host, cause: message ?? "a script is missing" }));
    this.addEventListener("message", ({ data }) => {
      if (data.ensembleLab) this.hear(data.ensembleLab);
      else if (data.id && !this.isReady) this.hearFirstReply(data);
    });
  }

  hear(news) {
    if (!this.isReady && this.news.failed) return; // The first cause is the true one.
    this.news = news;
    this.isReady ||= Boolean(news.ready);
    if (news.interrupted) this.interruptions += 1;
    this.onNews?.(news);
  }

  hearFirstReply({ name, value }) {
    this.hear(name === "throw" ? { failed: location.host, cause: value.value?.message ?? "the kernel did not start" } : { ready: true });
  }

  postMessage(message, ...rest) {
    if (message.path?.[0] === "initialize") {
      const options = Object.assign(message.argumentList[0].value, KERNEL_OPTIONS);
      this.kernelId = options.kernelId;
      workers.set(this.kernelId, this);
    }
    super.postMessage(message, ...rest);
  }

  terminate() {
    this.onNews = undefined;
    if (workers.get(this.kernelId) === this) workers.delete(this.kernelId);
    super.terminate();
  }

  /** Raise KeyboardInterrupt in the Python code that is running. */
  interrupt() {
    URL.revokeObjectURL(this.stopAddress);
  }

  /** After an interruption, this must come before the next cell. */
  allowRunning() {
    this.stopAddress = URL.createObjectURL(new Blob(["run"]));
    this.postMessage({ ensembleLab: { stopAddress: this.stopAddress } });
  }
}

/** Start the first Python now. `onNews` gets each worker's news, once a kernel has that worker. */
export function provideWorkers(onNews) {
  // On a host that isolates its pages, the kernel would send its output past worker.js.
  Object.defineProperty(window, "crossOriginIsolated", { value: false });
  let early = new PythonWorker();
  window.Worker = new Proxy(Worker, {
    construct(Original, [script, options]) {
      if (!KERNEL_SCRIPT.test(script)) return new Original(script, options);
      if (early?.news.failed) early.terminate(); // The connection may be back by now.
      const worker = !early || early.news.failed ? new PythonWorker() : early;
      early = undefined;
      worker.onNews = (news) => onNews(news, worker);
      worker.onNews(worker.news);
      worker.postMessage({ ensembleLab: { kernelScript: String(script) } });
      return worker;
    },
  });
}
