"""JupyterLite in the site's `lite/` folder, where the notebooks run with nothing installed."""
