"""Saves counts as a CSV file or as a workbook."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pipeline.storage import atomic_write
from pipeline.traffic.tables import Format, Report, write_csv


def save_report(
    path: Path, reports: Sequence[Report], form: Format, approve: Callable[[Path], object] = lambda _: None
) -> None:
    """`approve` sees the finished file before that takes the old one's place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft:
        if path.suffix.lower() == ".xlsx":
            from pipeline.traffic.workbook import write_workbook

            write_workbook(draft, reports, form)
        else:
            write_csv(draft, [report.counts for report in reports], form)
        approve(draft)
