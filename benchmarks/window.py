"""Times the real window: capture to paint, frames shown, and processor time. Needs a display, or xvfb-run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from app.cli import set_up_libraries
from app.request import Request
from app.theme import apply_theme
from app.window.main import MainWindow
from benchmarks.clips import scaled_clip
from benchmarks.common import data_parser, print_table
from benchmarks.features.footage import Footage
from pipeline.analyzers.face.spec import TRACK, Target
from pipeline.engine.engine import Engine
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.model.spec import ModelSpec
from pipeline.options import Options

_MODELS = ("gesturer", "signs", "vehicles")


class SlowModel(Analyzer):
    """Keeps a core busy for half a second a frame."""

    def load(self) -> None:
        self._noise = np.random.default_rng(0).integers(0, 255, (720, 1280), np.uint8)

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> None:
        until = time.perf_counter() + 0.5
        while time.perf_counter() < until:
            cv2.medianBlur(self._noise, 7)

    def reset(self) -> None:
        pass


SLOW = ModelSpec(name="slow", title="Slow", about="", color="#ffffff", analyzer=f"{__name__}:SlowModel")


def wait(duration_s: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * duration_s), loop.quit)
    loop.exec()


@contextmanager
def playing(request: Request) -> Iterator[tuple[MainWindow, Engine]]:
    """The window, from the moment that its models are loaded and it plays."""
    window = MainWindow(request)
    window.show()
    while (engine := window.player.engine) is None or engine.capture.meter.frames < 2:
        if window.banner.isVisible():
            raise SystemExit(window.banner.message.text())
        wait(0.02)
    try:
        yield window, engine
    finally:
        window.close()


def measure(
    title: str,
    request: Request,
    seconds: float,
    prepare: Callable[[MainWindow, Engine], object] | None = None,
) -> list[object]:
    with playing(request) as (window, engine):
        if prepare is not None:
            prepare(window, engine)
        before = {name: meter.frames for name, meter in engine.stage_meters().items()}
        started, cpu = time.perf_counter(), time.process_time()
        wait(seconds)
        elapsed, cpu = time.perf_counter() - started, time.process_time() - cpu
        meters = engine.stage_meters()
        paint = meters["paint"].figures()
        rates = ", ".join(
            f"{name} {(meter.frames - before.get(name, 0)) / elapsed:.1f} ({meter.skipped})"
            for name, meter in meters.items()
            if name not in ("capture", "render", "paint")
        )
        missed = paint.skipped + meters["render"].skipped
        times = (f"{paint.median_ms:.1f}", f"{paint.p99_ms:.1f}")
        return [title, paint.frames, missed, *times, f"{cpu / elapsed:.2f}", rates]


def run_without_window(request: Request) -> None:
    """The same load through `kinesight run --realtime`, which prints its own table."""
    target = request.options[TRACK]
    left, top, right, bottom = target.xyxy if isinstance(target, Target) else (0, 0, 0, 0)
    words = ["run", request.source, "--realtime", "--models", ",".join(_MODELS), "--record", request.record]
    words += ["--depth", request.options.depth, "--track", f"{left},{top},{right - left},{bottom - top}"]
    events = subprocess.check_output([sys.executable, "-m", "app", *map(str, words)])
    print("Reused results:", events.count(b'"reused":true'))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=18, help="for each row")
    parser.add_argument("--rows", default="tracker,slow,idle,everything,traffic,1080p,4k,run")
    arguments = parser.parse_args()
    set_up_libraries(training=False)
    application = QApplication(sys.argv[:1])
    apply_theme(application)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        folder, seconds = Path(scratch), arguments.seconds

        def face(size_wh: tuple[int, int]) -> Request:
            sequence = arguments.data / "faces/dudek_half"
            clip, (sx, sy) = scaled_clip(sequence / "video.mp4", size_wh, seconds + 1)
            x, y, w, h = np.loadtxt(sequence / "groundtruth.txt", delimiter=",")[0]
            return Request(
                str(clip),
                Options().set(TRACK, Target((x * sx, y * sy, (x + w) * sx, (y + h) * sy))),
                models=(),
            )

        def traffic(session: str) -> Request:
            """Every model has work: a crowded street, with the depth of people who walk."""
            footage = Footage(arguments.data, (640, 480), round(seconds) + 1, folder)
            options = Options(depth=footage.room()[1]).set(TRACK, Target((300, 200, 360, 260)))
            return Request(str(footage.street()), options, _MODELS, folder / session)

        everything = Request("demo", models=_MODELS, record=folder / "demo")
        rows: dict[str, Callable[[], list[object]]] = {
            "tracker": lambda: measure("1280×720, tracker", face((1280, 720)), seconds),
            "slow": lambda: measure(
                "The same, and a 500 ms model", face((1280, 720)), seconds, lambda _, e: e.enable(SLOW)
            ),
            "idle": lambda: measure(
                "Demo, no model", Request("demo"), seconds, lambda w, _: w.player.switch("face", False)
            ),
            "everything": lambda: measure("Demo, every model, recording", everything, seconds),
            "traffic": lambda: measure(
                "Traffic and depth, every model, recording", traffic("shown"), seconds
            ),
            "1080p": lambda: measure("1920×1080, tracker", face((1920, 1080)), seconds),
            "4k": lambda: measure("3840×2160, tracker", face((3840, 2160)), seconds),
        }
        header = [
            "Load",
            "Frames shown",
            "Not shown",
            "Median ms",
            "99% ms",
            "Cores",
            "Rates (frames skipped)",
        ]
        wanted = arguments.rows.split(",")
        print_table(header, [rows[name]() for name in wanted if name != "run"])
        if "run" in wanted:
            run_without_window(traffic("unshown"))


if __name__ == "__main__":
    main()
