// JupyterLite's kernel takes this module for Pyodide. worker.js has begun to load the real one.

export const loadPyodide = () => self.coursePython;
