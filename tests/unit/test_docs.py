"""The manual against the product."""

import re

import pytest

from pas2 import CheckResult, Settings
from tests.support.stack import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_and_result_field_is_described():
    names = Settings.model_fields.keys() - {"endpoints", "mistral_api_key", "openai_api_key"}
    settings, checks = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "checks.md"))

    assert [name for name in names if f"`PAS2_{name.upper()}`" not in settings] == []
    assert [name for name in CheckResult.model_fields if f"`{name}`" not in checks] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
