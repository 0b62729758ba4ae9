"""Opening, migrating and losing the database, and the projects that it holds."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pas2_core.errors import InvalidRequest, SettingsError
from pas2_core.history import Filter, History, HistoryUnavailable, migrations, schema
from tests.support.history import ended
from tests.support.stack import ROOT, wait_until


def test_the_migrations_make_the_schema_that_the_code_reads(history):
    def is_described(name, kind, _):
        return not (kind == "table" and name.startswith("pas2_words"))

    options = {"version_table": schema.VERSION_TABLE, "include_name": is_described}
    with history.database.reading() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    assert migrations.revisions()[0] == schema.REVISION


def test_processes_that_start_together_migrate_once(history, database_url):
    program = (
        "import sys; from pas2_core.history import History, migrations; print(flush=True); input();"
        "History(sys.argv[1]).projects.add(sys.argv[2])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    started = [
        subprocess.Popen([sys.executable, "-c", program, database_url, name], **pipes)
        for name in "abc"
    ]
    for process in started:
        process.stdout.readline()
    for process in started:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in started:
        process.communicate(timeout=60)
    assert [process.returncode for process in started] == [0, 0, 0]
    assert [project.name for project in history.projects.list()] == ["a", "b", "c"]


def test_a_newer_schema_is_left_alone(history, database_url):
    with history.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")
    with closing(History(database_url)) as older, pytest.raises(HistoryUnavailable, match="newer"):
        older.add([ended()])


@pytest.mark.parametrize("exists", [False, True])
def test_the_sqlite_file_is_its_owners_alone(tmp_path, exists):
    file = tmp_path / "an odd 100% name" / "history.sqlite"
    if exists:
        file.parent.mkdir()
        file.touch()
        file.chmod(0o666)
    with closing(History(f"sqlite:///{file}".replace("%", "%25"))) as history:
        history.add([ended()])
        modes = {part.name: stat.S_IMODE(part.stat().st_mode) for part in file.parent.iterdir()}
    assert modes.keys() >= {"history.sqlite", "history.sqlite-wal"}
    assert set(modes.values()) == {0o600}


@pytest.mark.parametrize(
    "url", ["mysql://u:secret@h/d", "sqlite://", "secret", "postgres://h:secret"]
)
def test_a_url_that_cannot_work_is_refused_without_quoting_it(url):
    with pytest.raises(SettingsError, match="PAS2_DATABASE_URL") as raised:
        History(url)
    assert "secret" not in str(raised.value)


def test_a_wrong_file_or_password_is_named(tmp_path, postgresql):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    for url, cause in {
        f"sqlite:///{tmp_path}/notes.txt": "not a database",
        postgresql.url().replace(postgresql.password, "wrong-secret"): "authentication failed",
    }.items():
        with closing(History(url)) as history, pytest.raises(HistoryUnavailable) as raised:
            history.list(Filter())
        assert cause in str(raised.value) and "wrong-secret" not in str(raised.value)


def test_postgresql_in_another_encoding_keeps_any_text_or_says_that_it_cannot(postgresql):
    check = ended(query="桥是什么时候开通的?", tags={"功能": "搜索", "b": "c"})
    with closing(History(postgresql.new_database("SQL_ASCII"))) as history:
        history.add([check])
        assert history.list(Filter(search="开通")).checks[0].result == check.result
        assert [group.key for group in history.stats(Filter(tags={"b": "c"}), "tag:功能")] == [
            "搜索"
        ]
    latin = History(postgresql.new_database("LATIN1"))
    with closing(latin), pytest.raises(HistoryUnavailable, match="UTF8"):
        latin.add([check])


def test_a_token_is_kept_as_a_hash_and_ends_at_once(history):
    projects = history.projects
    first = projects.add("shop", max_backlog=5)
    assert projects.by_token(first).max_backlog == 5
    with history.database.reading() as connection:
        assert first[5:] not in repr(connection.execute(schema.projects.select()).all())
    second = projects.rotate("shop")
    assert (projects.by_token(first), projects.by_token(second).name) == (None, "shop")

    changed = projects.change("shop", max_backlog=None, models=["app:shop"])
    assert changed.limits == (None, None, ["app:shop"])
    for wrong in (
        lambda: projects.add("shop"),
        lambda: projects.add("a|b"),
        lambda: projects.change("shop", daily_budget=float("nan")),
        lambda: projects.rotate("absent"),
    ):
        with pytest.raises(InvalidRequest):
            wrong()
    projects.remove("shop")
    assert projects.by_token(second) is None


def test_tokens_work_while_the_database_hangs_or_is_down(postgresql):
    url = postgresql.new_database()
    with closing(History(url)) as history, closing(History(url)) as started_late:
        token = history.projects.add("shop")
        assert history.projects.by_token(token)
        server = psutil.Process(postgresql.process.pid)
        frozen = [server, *server.children()]
        try:
            for process in frozen:
                os.kill(process.pid, signal.SIGSTOP)
            assert history.projects.by_token(token).name == "shop"
        finally:
            for process in frozen:
                os.kill(process.pid, signal.SIGCONT)
        postgresql.stop()
        try:
            assert history.projects.by_token(token).name == "shop"
            assert history.projects.by_token("pas2_other") is None
            with pytest.raises(HistoryUnavailable):
                started_late.projects.by_token(token)
        finally:
            postgresql.start()
        history.projects.remove("shop")
        wait_until(lambda: history.projects.by_token(token) is None)


def test_concurrent_writes_succeed_whatever_isolation_the_server_defaults_to(postgresql):
    url = postgresql.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        name = connection.info.dbname
        connection.execute(
            f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'"
        )
    with closing(History(url)) as history, ThreadPoolExecutor(6) as writers:
        assert sum(writers.map(lambda _: history.add([ended()]), range(60))) == 60
    postgresql.drop_database(url)
