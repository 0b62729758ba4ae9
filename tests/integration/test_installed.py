"""The built wheel, in the folder of a project that has a Celery app of its own."""

import subprocess
import sys
import venv
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.support.stack import ROOT, wait_until

HOST_APP = """
import celery
app = celery.Celery("host")
app.config_from_object("celeryconfig")

@app.task(name="host.check")
def check(question):
    import pas2
    return pas2.Client().submit(question).result(60).verdict
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def needed_by(distribution, found, extra=""):
    """Adds to `found` what pip would install with it, by name and extra."""
    for wanted in map(Requirement, distribution.requires or ()):
        if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
            for its_extra in ("", *wanted.extras):
                if (key := (wanted.name, its_extra)) not in found:
                    found[key] = metadata.distribution(wanted.name)
                    needed_by(found[key], found, its_extra)
    return found


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """An environment with the wheel and only what it declares, linked from our own environment."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home)
    site = next(home.glob("lib/*/site-packages"))
    zipfile.ZipFile(wheel).extractall(site)
    ours = metadata.Distribution.at(next(site.glob("pas2-*.dist-info")))
    for dependency in needed_by(ours, {}).values():
        for name in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(dependency.locate_file(name))
    return str(home / "bin" / "python")


def test_the_wheel_takes_no_name_that_a_host_may_use(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if "dist-info" not in top} == {
        "pas2",
        "pas2_core",
        "pas2_model",
        "pas2_workers",
    }


def test_a_host_project_and_pas2_share_a_redis_and_a_folder(stack, python):
    (stack.folder / "workers").mkdir()
    (stack.folder / "workers" / "__init__.py").write_text(HOST_APP)
    (stack.folder / "celeryconfig.py").write_text("worker_pool = 'solo'\n")
    url = stack.redis.url
    host = {"CELERY_BROKER_URL": url, "CELERY_RESULT_BACKEND": url}
    # Were these heeded, our worker would use another database, or fail to load Django.
    elsewhere = {"CELERY_BROKER_URL": url[:-1] + "5", "CELERY_RESULT_BACKEND": url[:-1] + "5"}
    ours = stack.spawn(
        "worker",
        command=[python, "-P", "-m", "pas2"],
        DJANGO_SETTINGS_MODULE="site.settings",
        CELERY_CONFIG_MODULE="celeryconfig",
        **elsewhere,
    )
    theirs = stack.spawn("-A", "workers", "worker", command=[python, "-m", "celery"], **host)
    script = (
        "import pas2, workers; print(pas2.__file__, workers.check.delay('Why?').get(timeout=100))"
    )
    caller = stack.spawn(command=[python, "-c", script], **host)

    assert caller.wait(120) == 0, caller.output
    assert caller.output.split()[-1] == "consistent"
    assert str(ROOT) not in caller.output
    wait_until(lambda: "Checked in" in ours.output)
    assert "unregistered" not in ours.output + theirs.output
    assert stack.redis.client.info("keyspace").keys() == {"db0"}
    assert not [
        key for key in stack.redis.client.keys("*checks.v1*") if not key.startswith(b"pas2:")
    ]


def test_with_no_extra_each_command_opens_and_a_file_is_checked(stack, python):
    script = (
        "from importlib.util import find_spec; assert not find_spec('fastapi')\n"
        "from pas2 import PAS2; from pas2.cli import pas2\n"
        "print(*(pas2.get_command(None, name).name for name in pas2.list_commands(None)))\n"
        "import pas2.flower"
    )
    opened = stack.spawn(command=[python, "-c", script])
    (stack.folder / "rows.csv").write_text("query,response,context\nHow far?,It is 3 km.,5 miles.")
    options = ["-o", "out.jsonl", "--method", "grounding", "--judge", "facts"]
    stack.worker()
    batch = stack.spawn("batch", "rows.csv", *options, command=[python, "-P", "-m", "pas2"])

    assert opened.wait() == 0, opened.output
    assert "projects" in opened.output.split()
    assert batch.wait(120) == 0, batch.output
    assert '"hallucination"' in (stack.folder / "out.jsonl").read_text()
