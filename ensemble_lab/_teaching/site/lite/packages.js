// Pyodide and its packages. Those that every notebook needs are fetched while Pyodide starts, and
// any other when Python first imports it: see _grader/notebook/downloads.py.
//
// Pyodide's own `loadPackage` cannot be called in the middle of an import. It also links every
// compiled module in a package at once, where Python links only those that it imports.

const here = (path) => new URL(path, new URL("..", import.meta.url)).href;

/** What the build has put on the site, with `pyodide` as a full address. */
export async function siteContents() {
  const contents = await (await fetch(here("contents.json"), { cache: "no-cache" })).json();
  return { ...contents, pyodide: here(contents.pyodide) };
}

async function fetched(url) {
  // A wheel of the site's can change and keep its name. JupyterLab's own files should come first.
  const response = await fetch(url, { cache: url.startsWith(here(".")) ? "no-cache" : "default", priority: "low" });
  if (!response.ok) throw new Error(`${url.split("/").at(-1)}: error ${response.status}`);
  return response;
}

/** This holds up the worker until the file is there. */
export function fetchedNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`error ${request.status}`);
  return request.response;
}

/** The lock file's entries for `names`, and for all that they depend on. */
function withDependencies(lock, names) {
  const entry = (name) => lock[name.toLowerCase().replaceAll("_", "-")];
  const found = new Set(names.map(entry));
  for (const { depends } of found) depends.forEach((name) => found.add(entry(name)));
  return [...found];
}

function install(pyodide, entry, archive) {
  const extractDir = entry.install_dir === "dynlib" ? "/usr/lib" : pyodide.runPython("__import__('site').getsitepackages()[0]");
  pyodide.unpackArchive(archive, "zip", { extractDir });
  pyodide.loadedPackages[entry.name] = "default channel";
}

/** Pyodide with the course's packages, and the functions that fetch more. `tell` gets each step. */
export async function loadPython(contents, tell = () => {}) {
  const address = (entry) => new URL(entry.file_name, contents.pyodide).href;
  const starting = import(`${contents.pyodide}pyodide.mjs`).then((real) => real.loadPyodide({ indexURL: contents.pyodide }));
  const listed = fetched(`${contents.pyodide}pyodide-lock.json`).then(async (response) => (await response.json()).packages);
  const arriving = listed.then((lock) => {
    const wheels = contents.wheels.map((file) => ({ name: file.split("-")[0], file_name: here(file) }));
    const entries = [...withDependencies(lock, contents.packages), ...wheels];
    return Promise.all(entries.map(async (entry) => [entry, await (await fetched(address(entry))).arrayBuffer()]));
  });
  starting.then(() => tell({ step: 2 }), () => {});
  const [pyodide, lock, archives] = await Promise.all([starting, listed, arriving]);
  tell({ step: 3 });
  for (const [entry, archive] of archives) install(pyodide, entry, archive);
  pyodide.runPython("__import__('importlib').invalidate_caches()");

  /** The name of Pyodide's package that has this module. */
  const packageOf = (module) => Object.values(lock).find((entry) => entry.imports.includes(module))?.name;

  /** Nothing is installed unless every file arrives. */
  function download(name) {
    const entries = withDependencies(lock, [name]).filter((entry) => !pyodide.loadedPackages[entry.name]);
    const archives = entries.map((entry) => fetchedNow(address(entry)));
    entries.forEach((entry, index) => install(pyodide, entry, archives[index]));
  }

  return { pyodide, packageOf, download };
}
