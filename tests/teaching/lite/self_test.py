"""Open a built site's self-test page in a browser, and fail unless every line passes.

    python -m tests.teaching.lite.self_test SITE

The Pages workflow runs this before it publishes. Unlike the tests, this browser may use the
network, since the CDN is what it tries.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.teaching.lite.student import served
from tests.teaching.site.browser import CHROMIUM


def self_test(page, top):
    """Whether the page says that all is well, and its lines."""
    page.goto(f"{top}/lite/self-test.html")
    verdict = page.locator("#verdict[data-done]")
    result = verdict.get_attribute("data-done", timeout=30 * 60_000)
    return result == "passed", page.get_by_role("listitem").all_inner_texts()


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("site", type=Path)
    site = parser.parse_args().site.resolve()
    if not (site / "lite" / "self-test.html").is_file():
        parser.error(f"{site} has no lite/self-test.html. Build it with `ensemble-lab book`")
    with served(site) as top, sync_playwright() as playwright:
        program = CHROMIUM or shutil.which("google-chrome")
        passed, lines = self_test(
            playwright.chromium.launch(executable_path=program).new_page(), top
        )
    print(*lines, sep="\n")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
