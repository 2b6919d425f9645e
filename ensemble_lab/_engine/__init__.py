"""What makes the library fast, and what its estimators share. The methods are defined outside."""
