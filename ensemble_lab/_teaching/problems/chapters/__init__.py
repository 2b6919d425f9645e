"""The generators, in one module a chapter."""
