"""From what a function returned to a verdict: cases, criteria, comparisons and diagnoses."""
