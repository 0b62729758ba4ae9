"""Chromium: the one on PATH, or else Playwright's own."""

import shutil

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def launch(playwright):
    found = next(filter(None, map(shutil.which, _NAMES)), None)
    return playwright.chromium.launch(executable_path=found, args=[*_OFFLINE, "--disable-quic"])
