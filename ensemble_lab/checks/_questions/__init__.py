"""One package an assignment, with a module for each function or pair of like functions."""
