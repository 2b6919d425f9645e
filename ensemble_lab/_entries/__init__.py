"""Reading a typed number or letter, in the problem sets and in the book's practice boxes.

`grammar.py` states the rules as data. `parsing.py` runs them here, and `book/_static/entries.js`
runs them in the book. Nothing here knows a problem or its answer.
"""
