"""Checking a notebook. Students install this, so it holds no model answer and no key."""
