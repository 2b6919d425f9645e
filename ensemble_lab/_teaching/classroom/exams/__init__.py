"""Exams on paper, drawn from the bank of problems. `docs/exams.md` describes them."""
