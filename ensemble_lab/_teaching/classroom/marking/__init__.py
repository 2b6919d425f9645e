"""`ensemble-lab mark`: a local page on which a person marks written answers against a rubric."""
