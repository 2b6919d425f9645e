// Opening the files that a student handed in. The server makes each inert, or puts it in a sandbox.

/** Returns the file, if one was still closed. */
function openNextFile() {
  const files = [...$("stray").querySelectorAll("details[data-file]:not([open])")];
  const file = files.find((each) => !each.parentElement.closest("details:not([open])"));
  if (file) file.open = true;
  return file;
}

const fileRequests = new WeakMap();

function loadFile(file) {
  if (!fileRequests.has(file)) fileRequests.set(file, fillFile(file));
  return fileRequests.get(file);
}

async function fillFile(file) {
  const box = file.lastElementChild;
  try {
    box.innerHTML = (await ask("file", { file: file.dataset.file, names: page.names })).html;
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    box.replaceChildren(element("p", { className: "note" }, `Not shown: ${failure.message}.`));
    if (failure.mayPass) fileRequests.delete(file);
  }
}

function onToggle({ target }) {
  if (target.open && target.dataset.file) loadFile(target);
}

/** A picture that failed to show must not look like an empty page. */
function onBrokenPicture({ target }) {
  if (!target.matches("img")) return;
  const words =
    "A picture could not be shown here. Download it, or if that fails, reload this page.";
  target.replaceWith(element("p", { className: "note" }, words));
}

$("work").addEventListener("toggle", onToggle, { capture: true });
$("work").addEventListener("error", onBrokenPicture, { capture: true });

// A click in a file's frame would send it the keys that follow.
addEventListener("blur", () =>
  setTimeout(() => document.activeElement.matches("iframe") && $("reading").focus()),
);
