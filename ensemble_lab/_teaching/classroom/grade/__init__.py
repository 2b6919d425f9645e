"""Step 2, `grade`: from `submitted/` to automatic marks in the gradebook."""
