"""Signs in streams, through the engine: spliced gestures, clips where nobody signs, and foreign signs."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import print_table
from benchmarks.signs_streams import sign_events
from benchmarks.signs_study import SETS, Study, study_parser
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.vocabulary import load_vocabulary, save_vocabulary
from pipeline.frame import Frame
from pipeline.sources.files.video import VideoSource
from training.signs.datasets import read_index, sign_clips
from training.signs.shipped import GESTURES, RECIPES
from training.signs.train import export_network

COLOUR_VOCABULARIES = ("gestures", "isl-emergency")


class Unmirrored(VideoSource):
    """The spliced streams were recorded as in a mirror."""

    def read(self) -> Frame | None:
        frame = super().read()
        return frame and replace(frame, color_rgb=cv2.flip(frame.color_rgb, 1))


def delays(events: Sequence[SignEvent], truth: Sequence[dict[str, str]]) -> list[float]:
    """For each true sign that an event names and has its middle in: seconds from its end to that event."""
    found = []
    for sign in truth:
        start, end = float(sign["start_s"]), float(sign["end_s"])
        right = [e for e in events if e.label == sign["class"] and start <= (e.start + e.end) / 2 <= end]
        found += [event.time - end for event in right[:1]]
    return found


def spliced(data: Path, runs: Path) -> None:
    """Each stream is read by a vocabulary trained as `gestures` is, without that person's pictures."""
    study = Study(sign_clips(data, "utd_gestures"), GESTURES, runs)
    folder = data / "signs" / "utd_spliced"
    counts = {}
    for signer in np.unique(study.signers):
        others = np.flatnonzero(study.signers != signer)
        network = export_network(
            study.fit(GESTURES.network(len(study.labels)), GESTURES, others), GESTURES.streams
        )
        matcher = study.bank.matcher(others, len(study.labels))
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "others.signs"
            save_vocabulary(replace(load_vocabulary("gestures"), matcher=matcher, network=network), path)
            events, _ = sign_events(Unmirrored(folder / f"s{signer}.mp4"), str(path))
        truth = [row for row in read_index(folder) if row["signer"] == f"s{signer}"]
        counts[signer] = len(truth), sum(event.label is not None for event in events), delays(events, truth)
    rows = []
    for title, step in (("All seven people", 1), ("Even-numbered people", 2)):
        true, named, each = zip(
            *(count for signer, count in counts.items() if signer % step == 0), strict=True
        )
        late = np.concatenate(each)
        f1 = 2 * len(late) / (sum(true) + sum(named))
        timing = f"{np.median(late):+.2f} ({late.min():+.2f} to {late.max():+.2f})"
        rows.append(
            [title, sum(true), len(late), sum(named) - len(late), f1, timing, int((late > 0.5).sum())]
        )
    print_table(["Spliced streams", "Signs", "Found", "False", "F1", "Delay, s", "Later than 0.5 s"], rows)


def faces(data: Path) -> None:
    rows = []
    for name in COLOUR_VOCABULARIES:
        read = [sign_events(VideoSource(video), name) for video in sorted(data.glob("faces/*/video.mp4"))]
        minutes = sum(seconds for _, seconds in read) / 60
        labels = [event.label for events, _ in read for event in events]
        false = len(labels) - labels.count(None)
        rows.append([name, f"{minutes:.1f}", labels.count(None), false, f"{false / minutes:.2f}"])
    print_table(["Face clips", "Minutes", "Null labels", "False signs", "A minute"], rows)


def foreign(data: Path) -> None:
    rows = []
    for name in COLOUR_VOCABULARIES:
        recognizer, cells = Recognizer(load_vocabulary(name)), []
        for clips in SETS:
            examples = [] if clips == RECIPES[name][0] else sign_clips(data, clips)
            nulls = [recognizer.classify(example.load()).label is None for example in examples]
            cells.append(f"{np.mean(nulls):.2f}" if nulls else "")
        rows.append([name, *cells])
    print_table(["Other sets' signs given null", *SETS.values()], rows)


def main() -> None:
    arguments = study_parser(__doc__).parse_args()
    spliced(arguments.data, arguments.runs)
    faces(arguments.data)
    foreign(arguments.data)


if __name__ == "__main__":
    main()
