"""How the book becomes a site. `_config.yml` loads `extension` into Sphinx."""
