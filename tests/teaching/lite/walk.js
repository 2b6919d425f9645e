// What the student of walk.py does and reads on the page, apart from pressing keys.

window.walker = {
  contents: jupyterapp.serviceManager.contents,

  async until(condition) {
    for (const end = Date.now() + 100_000; Date.now() < end; await new Promise((resume) => setTimeout(resume, 25))) {
      const value = await condition();
      if (value) return value;
    }
    throw new Error(`Never: ${condition}\n${document.querySelector("#course-bar").innerText}\n${walker.dialogs()}`);
  },

  dialogs: () => [...document.querySelectorAll(".jp-Dialog")].map((dialog) => dialog.innerText).join("\n"),
  editor: () => jupyterapp.shell.currentWidget?.node.querySelector(".jp-CodeCell .cm-content"),
  /** A page that has just loaded may have given its one notebook no focus. */
  shown: () => jupyterapp.shell.currentWidget ?? [...jupyterapp.shell.widgets("main")][0],
  path: () => walker.shown()?.context?.path,
  source: () => walker.shown()?.context?.model.cells.get(0)?.sharedModel.source,

  /** The text of the notebook in view, if the bar says that it is saved. */
  savedText: () => (document.querySelector("#course-saved").textContent.startsWith("Saved") && walker.source()) || null,
  waitUntilSaved: () => walker.until(walker.savedText),

  async notebooks(folder = "") {
    const { content } = await walker.contents.get(folder, { content: true });
    return (await Promise.all(content.map(({ type, path }) => (type === "directory" ? walker.notebooks(path) : path)))).flat();
  },

  async open(path) {
    const panel = await jupyterapp.commands.execute("docmanager:open", { path });
    await panel.context.ready;
    await walker.until(() => (panel.activate(), jupyterapp.shell.currentWidget === panel && walker.editor()));
  },

  focus: () => walker.until(() => (walker.editor()?.focus(), document.activeElement === walker.editor())),

  /** Do `action`, and wait until the notebook that it opens is in view. */
  async opening(action) {
    const before = new Set(jupyterapp.shell.widgets("main"));
    action();
    await walker.until(() => !before.has(jupyterapp.shell.currentWidget) && walker.editor());
  },

  upload(name, text) {
    const chosen = new DataTransfer();
    chosen.items.add(new File([text], name));
    const input = document.querySelector("#course-file");
    input.files = chosen.files;
    return walker.opening(() => input.dispatchEvent(new Event("change")));
  },

  freshCopy: () => walker.opening(() => document.querySelector("#course-fresh").click()),

  async rename(name) {
    const renamed = jupyterapp.commands.execute("docmanager:rename");
    (await walker.until(() => document.querySelector(".jp-Dialog input"))).value = name;
    document.querySelector(".jp-Dialog .jp-mod-accept").click();
    await renamed;
  },

  async move(path) {
    await walker.contents.save("old work", { type: "directory" });
    await walker.contents.rename(path, path.includes("/") ? path.split("/")[1] : `old work/${path}`);
  },

  command: async (name, path) => void (await jupyterapp.commands.execute(`docmanager:${name}`, { path })),

  /** Give `visit` each row of "Earlier versions", and the name of its file. */
  async eachVersion(visit) {
    const history = document.querySelector("#course-history");
    document.querySelector("#course-earlier").click();
    await walker.until(() => history.open);
    const chooser = history.querySelector("select");
    for (const option of chooser.options) {
      option.selected = true;
      chooser.dispatchEvent(new Event("change"));
      await Promise.all([...history.querySelectorAll("details")].map((row) => visit(row, option.text)));
    }
    history.close();
  },

  /** Restore the version that is `share` of the way down the list. Returns whether its file was deleted. */
  async restore(share) {
    const rows = [];
    await walker.eachVersion((row, name) => rows.push({ row, name }));
    if (!rows.length) return false;
    const { row, name } = rows[Math.floor(share * rows.length)];
    const notice = document.querySelector("#course-notice p");
    notice.textContent = "";
    row.querySelector("button").click();
    await walker.until(() => notice.textContent.includes("is restored") && walker.editor());
    return name.endsWith("(deleted)");
  },

  /** All that can be read in the files and in "Earlier versions". */
  async everyText() {
    const texts = [];
    for (const path of await walker.notebooks()) {
      texts.push((await walker.contents.get(path, { content: true })).content.cells[0].source);
    }
    await walker.eachVersion(async (row) => {
      row.open = true;
      texts.push(await walker.until(() => row.querySelector("pre").textContent));
    });
    return texts;
  },
};
