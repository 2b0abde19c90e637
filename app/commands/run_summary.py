"""What `kinesight run` says at its end."""

from collections.abc import Mapping

from rich.table import Table

from app.console import console, say
from pipeline.engine.engine import Engine
from pipeline.engine.meter import Meter
from pipeline.engine.report import Outcome


def print_summary(engine: Engine, meters: Mapping[str, Meter], elapsed_s: float) -> None:
    """For an engine that is stopped, so that its analyzers are at rest."""
    report = engine.report()
    if report.outcome is Outcome.FAILED and not any(w.meter.frames for w in engine.workers.values()):
        return
    rate = report.frames / max(elapsed_s, 1e-3)
    console.print(f"{engine.info.name}: {report.frames} frames in {elapsed_s:.1f} s ({rate:.0f} fps)")
    table = Table("stage", box=None, pad_edge=False)
    for title in ("frames", "skipped", "ms a frame", "latency ms", "99th percentile"):
        table.add_column(title, justify="right")
    for name, meter in meters.items():
        figures, worker = meter.figures(), engine.workers.get(name)
        times = (f"{ms:.1f}" for ms in (figures.work_ms, figures.median_ms, figures.p99_ms))
        title = f"{name} ({worker.status.provider})" if worker else name
        table.add_row(title, str(figures.frames), str(figures.skipped), *times)
    console.print(table)
    if report.outcome is Outcome.FAILED:
        console.print("The run failed, so its totals may be incomplete.")
    elif report.outcome is Outcome.STOPPED:
        whole = f" of {engine.info.duration_s:.1f} s" if engine.info.duration_s else ""
        console.print(f"Stopped at {report.time_s:.1f} s{whole}. Totals are up to there.")
    for worker in engine.wanted.values():
        if line := worker.analyzer.summary():
            console.print(line)
    for name, count in engine.results.losses().items():
        say("warning", f"{name} could not keep up, and lost {count} results.")
