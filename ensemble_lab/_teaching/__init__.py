"""What only an instructor has. None of it is in the wheel that students install."""
