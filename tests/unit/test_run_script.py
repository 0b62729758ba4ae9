"""What run.py installs for a command."""

import tomllib

import pytest

import run

GROUNDED = ["check", "When?", "--response", "In 1999.", "--context", "It was in 2001."]


@pytest.mark.parametrize(
    ("arguments", "settings", "extras"),
    [
        (GROUNDED, {}, set()),
        (["--help"], {"PAS2_DATABASE_URL": ""}, set()),
        (["check", "--local", "Why?"], {}, {"local"}),
        (["check", "Why?", "--target-model=local:a/b"], {}, {"local"}),
        (["check", "Why?"], {"PAS2_JUDGE_MODEL": "local:a/b"}, {"local"}),
        (GROUNDED, {"PAS2_DATABASE_URL": "sqlite:///history.db"}, {"server"}),
        (["up"], {}, {"local", "server"}),
        (["batch", "ROWS.PARQUET"], {}, {"local", "server", "parquet"}),
        (["eval", "rows.csv", "--plot", "a.png"], {}, {"local", "server", "plot"}),
    ],
)
def test_a_command_gets_what_it_needs_and_nothing_that_the_tests_lack(arguments, settings, extras):
    assert run.extras_for(arguments, settings) == run.BASE | extras
    assert run.extras_for(arguments, settings) <= run.EVERYTHING


def test_pytorch_comes_only_when_the_nli_judge_is_named():
    for words in (["--judge", "nli"], ["--judge-model=nli:a/b"]):
        assert "nli" in run.extras_for([*GROUNDED, *words], {})
    assert "nli" in run.extras_for(GROUNDED, {"PAS2_SCREEN": '"nli" # free'})
    assert "nli" not in run.extras_for(["check", "Is nli online?", "--response", "nli: no"], {})
    for judge, is_plain in (("nli", False), ("nli:/no/such/folder", False), ("nli:a/b", True)):
        assert ("train" in run.extras_for([*GROUNDED, "--judge", judge], {})) == is_plain


def test_every_extra_exists_and_has_a_size():
    project = tomllib.loads((run.ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"].keys() == run.MEGABYTES.keys() >= run.EVERYTHING


def test_settings_in_dotenv_count_but_comments_do_not(tmp_path):
    text = "\ufeffexport PAS2_JUDGE_MODEL=local:a/b\r\n# PAS2_DATABASE_URL=sqlite://\nOTHER=.pq\n"
    (tmp_path / ".env").write_text(text)
    assert run.extras_for(["check", "Why?"], run.pas2_settings()) == run.BASE | {"local"}


def test_the_model_is_fetched_early_only_when_it_is_surely_needed():
    assert run.needs_default_local_model(["check", "--local", "Why?", "-n", "2"])
    for other in (["--help"], ["--method", "grounding"], ["--target-model", "local:a/b"]):
        assert not run.needs_default_local_model(["check", "--local", "Why?", *other])
    assert not run.needs_default_local_model(["doctor", "--local"])
