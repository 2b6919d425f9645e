"""What `configure` puts into nbgrader, so that its own commands give the same results as ours."""
