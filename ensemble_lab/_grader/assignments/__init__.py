"""The assignments: reading their text, making their notebooks, and a folder of questions each."""
