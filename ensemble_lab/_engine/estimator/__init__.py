"""What the estimators share: parameters, input tables, validation and ensemble members."""
