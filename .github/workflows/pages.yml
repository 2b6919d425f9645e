# Publishes the book. In the repository's settings, set the source of Pages to GitHub Actions.
name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - id: pages
        uses: actions/configure-pages@v6
      - run: python -m pip install -r requirements.txt
      - name: Build
        env:
          BOOK_URL: ${{ steps.pages.outputs.base_url }}
        run: |
          ensemble-lab book --out _build/html --book-url "$BOOK_URL"
          rm -r _build/html/.doctrees
      - name: Try the notebooks in a browser, with Python from its CDN
        run: python -m tests.teaching.lite.self_test _build/html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
