"""Step 1, `collect`: from an LMS's download to each student's folder in `submitted/`."""
