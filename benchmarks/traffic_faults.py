"""Whether `kinesight count` gives the same counts however it is run, and however often it is killed."""

import logging
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from distributed import Client, LocalCluster

from benchmarks.common import data_parser, print_table
from benchmarks.traffic_clips import MOTORWAY, cut_up
from pipeline.traffic.counts import Query
from pipeline.traffic.study import Study

KILLS = 20


def start(folder: Path, output: Path, *more: str) -> "subprocess.Popen[bytes]":
    words = ["count", folder, "--output", output, "--line", "0,117,320,117", "--interval", "0.05", *more]
    return subprocess.Popen([sys.executable, "-m", "app", *map(str, words)], stderr=subprocess.DEVNULL)


def outcome(process: "subprocess.Popen[bytes]", output: Path) -> tuple[str, list[tuple[float, str]]]:
    """The CSV file, and the exact time and class of each crossing."""
    if process.wait():
        raise SystemExit(f"the count into {output.name} failed")
    with Study(output.with_suffix(".study")) as study:
        crossings = Query(study).counts(study.cameras()[0]).crossings
    return output.read_text(), [(crossing.time_s, crossing.user.label) for crossing in crossings]


def await_true(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.02)


def on_a_cluster(folder: Path, output: Path) -> tuple[str, list[tuple[float, str]]]:
    """One of two workers is killed while it has a piece in hand."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        address, pid = client.run(os.getpid).popitem()
        process = start(folder, output, "--scheduler", cluster.scheduler_address)
        await_true(lambda: cluster.scheduler.workers[address].executing)
        os.kill(pid, signal.SIGKILL)
        return outcome(process, output)


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = cut_up(data / MOTORWAY, scratch / "camera", 2.0, "fps=3,scale=320:180")
        began = time.perf_counter()
        results = {"One process": outcome(start(folder, scratch / "1.csv", "--jobs", "1"), scratch / "1.csv")}
        whole_s = time.perf_counter() - began
        results["Two processes"] = outcome(start(folder, scratch / "2.csv", "--jobs", "2"), scratch / "2.csv")
        results["Dask, with a worker killed"] = on_a_cluster(folder, scratch / "dask.csv")

        dice, kills, job = random.Random(0), 0, 0
        while kills < KILLS:  # a job that gets to its end is followed by a new one
            job, output, own = job + 1, scratch / f"killed-{job}.csv", 0
            while True:
                process = start(folder, output, "--jobs", "1")
                try:
                    process.wait(dice.uniform(0.15, 0.6) * whole_s if kills < KILLS else None)
                    break
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
                    kills, own = kills + 1, own + 1
            results[f"Job {job}, killed {own} times"] = outcome(process, output)
    print_table(
        ["Run", "Crossings", "The same CSV, times and classes"],
        [(run, len(result[1]), result == results["One process"]) for run, result in results.items()],
    )


if __name__ == "__main__":
    main()
