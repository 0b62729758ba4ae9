"""The manual against the product."""

import re

import pytest

from pas2 import CheckResult, Settings
from pas2_core.settings.applications import APP_SETTINGS
from pas2_core.settings.presets import PRESETS
from pas2_core.settings.unknown import unknown_variables
from tests.support.stack import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_is_described():
    without_a_name = {"endpoints", "apps", "variables", "mistral_api_key", "openai_api_key"}
    names = [f"PAS2_{name.upper()}" for name in Settings.model_fields.keys() - without_a_name]
    names += [f"_{ending}" for ending in APP_SETTINGS[1:]]
    names += [name for preset in PRESETS.values() for name in (*preset.keys, *preset.urls)]
    for file in (ROOT / ".env.example", ROOT / "docker-compose.yml"):
        names += re.findall(r"PAS2_(?!ENDPOINT_|APP_)[A-Z_]+", file.read_text())
    described = (ROOT / "docs" / "settings.md").read_text()

    assert [name for name in names if f"`{name}`" not in described] == []


def test_every_variable_that_the_docs_name_is_known(monkeypatch):
    pages = [page.read_text() for page in PAGES]
    for name in re.findall(r"\bPAS2_[A-Z0-9_]*[A-Z]\b(?![*<])", "".join(pages)):
        monkeypatch.setenv(name, "set")
    assert unknown_variables(Settings.model_construct(endpoints={}, apps={})) == []


def test_every_result_field_is_described():
    checks = (ROOT / "docs" / "checks.md").read_text()
    assert [name for name in CheckResult.model_fields if f"`{name}`" not in checks] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_composes_api_gets_every_setting_that_the_server_reads():
    compose = (ROOT / "docker-compose.yml").read_text()
    api = compose.partition("\n  api:")[2].partition("\n  flower:")[0]
    source = "".join(file.read_text() for file in (ROOT / "pas2" / "server").glob("*.py"))
    read = set(re.findall(r"settings\.(\w+)", source)) & Settings.model_fields.keys()
    given = f"{compose.partition('services:')[0]}{api}"

    assert len(read) > 3
    assert [name for name in read if f"PAS2_{name.upper()}:" not in given] == []
    assert "PAS2_DATABASE_URL: ${PAS2_DATABASE_URL:-" in given
