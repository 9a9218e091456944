"""Make the README's picture of the desk, from the demo's samples: `python -m benchmarks.screenshot`."""

import os
import pty
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "desk.png"
SUBJECT = "Mietkonto WE-14-2208"  # The sample whose parts do not add up.
_LINK = re.compile(r"http://\S+/sign-in\?[\w=&/%-]+")


@contextmanager
def demo() -> Iterator[str]:
    """Its link that signs in. The demo goes on serving only on a terminal, so it is given one."""
    ours, its = pty.openpty()
    with (
        subprocess.Popen([sys.executable, "-m", "app", "demo"], stdout=its) as process,
        os.fdopen(ours, encoding="utf-8") as terminal,
    ):
        os.close(its)
        try:
            yield _link_in(terminal)
        finally:
            process.terminate()
            process.wait()


def _link_in(lines: Iterator[str]) -> str:
    with suppress(OSError):  # Linux's way to say that the other end has gone.
        for line in lines:
            if link := _LINK.search(line):
                return link[0]
    raise SystemExit("The demo ended before it gave its link. Run `sortroom demo` to see why.")


def main() -> None:
    program = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    with demo() as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, locale="en-GB")
        page.goto(link)
        page.get_by_role("link", name=SUBJECT).click()
        page.wait_for_selector("#proposal[data-ready]")
        page.screenshot(path=PICTURE)
    print(f"Saved {PICTURE}")


if __name__ == "__main__":
    main()
