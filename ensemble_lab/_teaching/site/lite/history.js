// The window "Earlier versions", in which a student reads a version and restores it.

import { element, reported, showNotice, timeInWords } from "./bar.js";
import { editorsAt, saveTyping } from "./editors.js";
import { readPaths, readVersion, readVersions, restore } from "./files.js";
import { isNotebookPath, textOf } from "./formats.js";
import { inView, openPath } from "./notebooks.js";

const MOST_SHOWN = 200_000;

async function restoreVersion(version) {
  element("history").close();
  await saveTyping();
  await restore(version);
  await Promise.all(editorsAt(version.path).map((editor) => editor.save()));
  await openPath(version.path);
  showNotice(`${version.path} is restored as it was ${timeInWords(version.time)}. All other versions are still kept.`);
}

/** Show the version's text, at the first line that the next version lacks. */
async function showText(version, box) {
  const file = await readVersion(version);
  const text = file ? textOf(file).slice(0, MOST_SHOWN) : "This version is no longer kept.";
  const start = version.line ? text.indexOf(version.line) : -1;
  if (start < 0) return box.replaceChildren(text);
  const mark = Object.assign(document.createElement("mark"), { textContent: version.line });
  box.replaceChildren(text.slice(0, start), mark, text.slice(start + version.line.length));
  box.scrollTop = mark.offsetTop - box.clientHeight / 3;
}

function row(version) {
  const details = element("version").content.firstElementChild.cloneNode(true);
  details.querySelector("time").textContent = new Date(version.time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  details.querySelector("span").textContent = version.reason;
  details.querySelector("code").textContent = version.line ?? "";
  details.querySelector("button").onclick = reported("Nothing was restored", () => restoreVersion(version));
  details.ontoggle = () => details.open && showText(version, details.querySelector("pre"));
  return details;
}

export async function showHistory() {
  await saveTyping();
  const [versions, stored] = await Promise.all([readVersions(), readPaths()]);
  versions.sort((one, other) => other.time - one.time);
  const paths = [...new Set(versions.map((version) => version.path))];
  paths.sort((one, other) => isNotebookPath(other) - isNotebookPath(one));
  const current = inView()?.context?.path;
  const justDeleted = versions.length && !stored.includes(versions[0].path);
  const chooser = element("history").querySelector("select");
  chooser.replaceChildren(...paths.map((path) => new Option(stored.includes(path) ? path : `${path} (deleted)`, path)));
  if (justDeleted) chooser.value = versions[0].path;
  else if (paths.includes(current)) chooser.value = current;
  chooser.onchange = () => {
    const rows = versions.filter((version) => version.path === chooser.value).map(row);
    element("versions").replaceChildren(...(rows.length ? rows : ["There are no earlier versions yet."]));
  };
  chooser.onchange();
  element("history").showModal();
}
