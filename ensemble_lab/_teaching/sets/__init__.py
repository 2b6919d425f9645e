"""Making the weekly problem sets. `docs/problem-sets.md` describes them."""
