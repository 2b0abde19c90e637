"""The window's times, each from the click until the job is done."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from app.features.sessions.export_dialog import ExportDialog
from app.request import Request
from app.window.main import MainWindow
from benchmarks.features.footage import Footage
from benchmarks.window import playing, wait
from pipeline.analyzers.face.spec import TRACK, Target
from pipeline.options import Options

_SEEKS = (0.9, 0.3, 0.7, 0.1, 0.5)  # shares of the length


def seconds_until(click: Callable[[], object], done: Callable[[], object]) -> float:
    started = time.perf_counter()
    click()
    while not done():
        wait(0.005)
    return time.perf_counter() - started


def analysis_s(request: Request) -> float:
    with playing(request) as (window, _):
        return seconds_until(window.analysis.start.trigger, window.analysis.save.isEnabled)


def seek_s(window: MainWindow, time_s: float) -> float:
    def arrived() -> bool:
        return window.view.scene is not None and abs(window.view.scene.frame.time_s - time_s) < 0.02

    return seconds_until(lambda: window.transport.seek(time_s), arrived)


def export_s(window: MainWindow, session: Path, output: Path) -> float:
    dialog = ExportDialog(window.context, session)
    dialog.path.setText(str(output))
    dialog.show()
    elapsed_s = seconds_until(dialog.start.click, lambda: not dialog.busy)
    if not output.exists():
        raise SystemExit(dialog.message.text())
    return elapsed_s


def window_times(footage: Footage) -> Iterator[tuple[str, float]]:
    """It uses the session that the command line's times leave."""
    street, (signer, (left, top, right, bottom)) = footage.street(), footage.signer()
    (room, depth), session = footage.room(), footage.scratch / "session"
    yield (
        "Analyse: face",
        analysis_s(Request(str(signer), Options().set(TRACK, Target((left, top, right, bottom))), ())),
    )
    yield "Analyse: people", analysis_s(Request(str(signer), models=("people",)))
    yield "Analyse: gesturer", analysis_s(Request(str(room), Options(depth=depth), ("gesturer",)))
    yield "Analyse: signs", analysis_s(Request(str(signer), models=("signs",)))
    yield "Analyse: vehicles", analysis_s(Request(str(street), models=("vehicles",)))
    for name, source in (("video", street), ("session", session)):
        with playing(Request(str(source), models=())) as (window, engine):
            engine.capture.pause(True)
            seeks_s = [seek_s(window, share * footage.seconds) for share in _SEEKS]
            yield f"Seek in a {name}", statistics.median(seeks_s)
            if source is session:
                yield "Export MP4", export_s(window, session, footage.scratch / "window.mp4")
