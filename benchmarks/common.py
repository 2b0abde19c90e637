"""What the benchmarks share: their arguments, timing and tables."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder; docs/benchmarks.md describes it")
    return parser


def median_ms(job: Callable[[], object], repeats: int = 20) -> float:
    """The median wall time of a job, after one run to warm it up."""
    job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, with floats to three places."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in row), "|", flush=True)
    print()
