"""A random term, played through the commands and checked against a simple model of the marks.

Many more terms than the tests play: `python -m tests.teaching.classroom.term FIRST_SEED LAST_SEED`.
"""
