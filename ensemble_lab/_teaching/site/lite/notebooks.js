// JupyterLab's application, and the notebooks that are open in it.

const LOCAL_KERNEL = { name: "python3", display_name: "Python 3", language: "python" };

/** JupyterLab's application, once `appCreated` has ended. */
export let app;

export async function appCreated() {
  while (!window.jupyterapp) await new Promise((resume) => setTimeout(resume, 50));
  app = window.jupyterapp;
}

/** JupyterLab has no current document until one gets the focus. Opening one does not always give it. */
export const inView = () => app.shell.currentWidget ?? [...app.shell.widgets("main")].find((widget) => widget.isVisible);
export const isNotebook = (widget) => Boolean(widget?.context?.model.cells && widget.sessionContext);
export const openNotebooks = () => [...app.shell.widgets("main")].filter(isNotebook);
export const fileName = (panel) => panel.context.path.split("/").at(-1);
export const openPath = (path) => app.commands.execute("docmanager:open", { path });

/** The notebook as a file. It names the kernel that an installed Jupyter has, not JupyterLite's. */
export function fileText(panel) {
  const notebook = panel.context.model.toJSON();
  notebook.metadata.kernelspec = LOCAL_KERNEL;
  return `${JSON.stringify(notebook, null, 1)}\n`;
}
