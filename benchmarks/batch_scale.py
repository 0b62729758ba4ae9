"""How `pas2 batch` and `pas2 report` grow with the size of the file.

    python3 run.py benchmark batch_scale [--rows 10000 100000]

Each size gets a fresh Redis and one worker. Rows bring their four answers, so a row is one call to
a simulated judge that replies at once, and what is measured is PAS2's own work. Memory is the
highest of five samples a second.
"""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.simulator import Simulator
from tests.support.stack import Process, RedisServer, Stack

#: A run that is slower than this is broken, and is given up.
MAX_SECONDS_A_ROW = 0.2


def write_questions(path: Path, count: int) -> None:
    with path.open("w") as file:
        for n in range(count):
            years = [1900 + n % 100 + (i if n % 10 == 0 else 0) for i in range(4)]
            first, *others = (f"Bridge {n} was opened to traffic in {year}." for year in years)
            row = {"query": f"When did bridge {n} open?", "response": first, "region": n % 7}
            print(json.dumps(row | {"paraphrased_responses": others}), file=file)


def cpu_seconds(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


def watch(process: Process, redis: RedisServer, rows: int) -> dict[str, float]:
    started, rss, used, cpu = time.monotonic(), 0, 0, 0.0
    while process.alive:
        if time.monotonic() - started > 60 + rows * MAX_SECONDS_A_ROW:
            raise SystemExit(f"Given up:\n{process.output}")
        with suppress(psutil.NoSuchProcess):
            rss = max(rss, psutil.Process(process.pid).memory_info().rss)
            cpu = cpu_seconds(process.pid)
        used = max(used, redis.client.info("memory")["used_memory"])
        time.sleep(0.2)
    if process.wait():
        raise SystemExit(process.output)
    return {"wall": time.monotonic() - started, "cpu": cpu, "rss": rss, "redis": used}


def measure(rows: int, folder: Path) -> dict[str, float]:
    with ExitStack() as cleanup:
        provider = Simulator(keep_calls=False).start()
        cleanup.callback(provider.stop)
        redis = RedisServer(folder / "redis").start()
        cleanup.callback(redis.kill)
        stack = Stack(folder, redis.url, provider.env)
        cleanup.callback(stack.close)
        worker = stack.worker()
        write_questions(folder / "in.jsonl", rows)

        before = cpu_seconds(worker.pid)
        batch = watch(stack.spawn("batch", "in.jsonl", "-o", "out.jsonl"), redis, rows)
        worker_cpu = cpu_seconds(worker.pid) - before
        with (folder / "out.jsonl").open("rb") as file:
            in_order = sum(json.loads(line)["id"] == str(n) for n, line in enumerate(file, 1))
        report = watch(stack.spawn("report", "out.jsonl"), redis, rows)
        return {
            "rows in order": in_order,
            "judge calls": provider.counts["judge 200"],
            "command: peak RSS, MB": batch["rss"] / 1e6,
            "Redis: peak memory, MB": batch["redis"] / 1e6,
            "wall time a row, ms": 1000 * batch["wall"] / rows,
            "command: CPU a row, ms": 1000 * batch["cpu"] / rows,
            "worker: CPU a row, ms": 1000 * worker_cpu / rows,
            "output, MB": (folder / "out.jsonl").stat().st_size / 1e6,
            "journal, MB": (folder / "out.jsonl.journal").stat().st_size / 1e6,
            "report: CPU, s": report["cpu"],
            "report: page, MB": (folder / "out.html").stat().st_size / 1e6,
        } | in_browser(folder / "out.html", rows)


def in_browser(page_file: Path, rows: int) -> dict[str, float]:
    if not shutil.which("chromium"):
        return {}
    from playwright.sync_api import sync_playwright

    from tests.support.browser import launch

    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        started = time.monotonic()
        page.goto(page_file.as_uri())
        opened = time.monotonic()
        page.fill("#search", f"bridge {rows - 1} open")
        page.get_by_text(f"When did bridge {rows - 1} open?").first.wait_for()
        found = time.monotonic()
    return {"report: opens in, s": opened - started, "report: first search, s": found - opened}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(rows, Path(folder))
        print(f"{rows:,} rows, load average {psutil.getloadavg()[1]:.1f}")
        for name, value in figures.items():
            print(f"  {name:26}{round(value, 2):>10,}", flush=True)


if __name__ == "__main__":
    main()
