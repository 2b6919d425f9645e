"""An nbgrader course: its folder, its grading, and what goes in and out of it."""
