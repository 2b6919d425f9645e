"""Step 3, `export` and `report`: from the gradebook to sheets, feedback and the class report."""
