"""The trusted side of running a notebook: repair it, launch a worker, and collect verdicts."""
