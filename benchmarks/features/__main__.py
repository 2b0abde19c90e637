"""Times every feature at four sizes, on clips of one second and of ten. Needs a display, or xvfb-run."""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from PySide6.QtWidgets import QApplication

from app.cli import set_up_libraries
from app.theme import apply_theme
from benchmarks.common import data_parser, print_table
from benchmarks.features.commands import command_times, seconds_of
from benchmarks.features.footage import Footage
from benchmarks.features.startup import startup_s
from benchmarks.features.window import window_times

_LENGTHS_S = (1, 10)


def print_startups(data: Path) -> None:
    street = data / "vehicles/videos/motorway-overpass.mp4"
    windows: dict[str, list[object]] = {
        "demo": ["demo"],
        "demo --models gesturer,signs,vehicles": ["demo", "--models", "gesturer,signs,vehicles"],
        "street.mp4 --models vehicles": [street, "--models", "vehicles"],
        "kinect.oni": [data / "depth/oni/kinect_test.oni"],
    }
    rows = [
        [f"`kinesight {name}`", *(f"{s:.2f}" for s in startup_s(*words))] for name, words in windows.items()
    ]
    print_table(["Start-up, seconds", "First picture", "Playing"], rows)
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "run demo": ["run", "demo"],
        "run kinect.oni": ["run", *windows["kinect.oni"]],
    }
    rows = [[f"`kinesight {name}`", f"{seconds_of(*words):.2f}"] for name, words in commands.items()]
    print_table(["Whole command", "Seconds"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--sizes", default="320x240,640x480,1920x1080,3840x2160", help="or none, for start-up"
    )
    arguments = parser.parse_args()
    sizes = [size for size in arguments.sizes.split(",") if size != "none"]
    set_up_libraries(training=False)
    apply_theme(QApplication(sys.argv[:1]))
    interfaces = {"Command line": command_times, "Window": window_times}
    times: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in interfaces}
    with tempfile.TemporaryDirectory() as settings:
        os.environ["XDG_CONFIG_HOME"] = settings
        print_startups(arguments.data)
        for size in sizes:
            width, height = map(int, size.split("x"))
            for seconds in _LENGTHS_S:
                with tempfile.TemporaryDirectory() as scratch:
                    footage = Footage(arguments.data, (width, height), seconds, Path(scratch))
                    for interface, measure in interfaces.items():
                        for job, elapsed_s in measure(footage):
                            times[interface][job].append(f"{elapsed_s:.2f}")
    for interface, jobs in times.items() if sizes else ():
        rows = [[job, *map(" / ".join, zip(c[::2], c[1::2], strict=True))] for job, c in jobs.items()]
        print_table([f"{interface}, seconds for 30 / 300 frames", *sizes], rows)


main()
