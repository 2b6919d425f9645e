"use strict";
// Saves a notebook whose links lead to this copy of the book.
//
// A page opened from disk can neither fetch a file nor download it by a link. It can load a script,
// so the build writes each notebook as a script too, which calls receiveNotebook.

/** The address of this copy of the book, in a form that is safe inside a Markdown link. */
function bookAddress() {
  const top = new URL(document.documentElement.dataset.content_root, location.href).href;
  const escaped = top.replace(/[()'"$\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return escaped.replace(/\/$/, "");
}

let lastLoaded;

function receiveNotebook(name, text, placeholder) {
  lastLoaded = { name, text: text.replaceAll(placeholder, bookAddress()) };
}

/** The name and the text of the site's notebook at `url`. */
function loadNotebook(url) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `${url}.js`;
    script.onload = () => resolve(lastLoaded);
    script.onerror = () => reject(new Error("The notebook could not be loaded. Check your connection, and try again."));
    document.head.append(script);
  });
}

function saveFile(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  link.download = name;
  link.click();
}

for (const link of document.querySelectorAll("a[download][href$='.ipynb']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    loadNotebook(link.href).then(({ name, text }) => saveFile(name, text), (error) => alert(error.message));
  });
}

// The commands that install the students' wheel, on a site that was built without its address.
const UNKNOWN_ADDRESS = "https://the-book.invalid";
for (const command of document.querySelectorAll(".install pre")) {
  command.textContent = command.textContent.replace(UNKNOWN_ADDRESS, bookAddress);
}
