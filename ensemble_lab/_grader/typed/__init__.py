"""Reading a typed number or letter, in the problem sets and in the book's practice boxes.

`grammar.py` states the rules as data. `parsing.py` runs them here, and `book/_static/entries.js`
runs them in the book. The other modules find and mark the answers of a problem set, from the text
of its cells. No code of a student's is run for that.
"""
