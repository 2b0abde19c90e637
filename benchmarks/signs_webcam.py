"""Signs at ordinary cameras, through the engine: nobody signing, seated gestures, and taught poses."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.common import data_parser, print_table
from benchmarks.signs_streams import sign_events
from pipeline.analyzers.signs.clip import read_clip
from pipeline.analyzers.signs.lesson import Lesson
from pipeline.analyzers.signs.teach import learn
from pipeline.analyzers.signs.vocabulary import load_vocabulary, save_vocabulary
from pipeline.sources.files.video import VideoSource

PEOPLE = ("p1", "p2")
THUMBS = ("LightOn", "LightOff")
POSES = (*(f"Num{number}" for number in range(1, 10)), *THUMBS)


def named(video: Path, vocabulary: Path | str) -> list[str]:
    return [event.label for event in sign_events(VideoSource(video), str(vocabulary))[0] if event.label]


def listed(videos: Iterable[Path], vocabulary: Path | str) -> str:
    """Each clip that gives a label, with its labels."""
    found = {f"{video.parent.name}/{video.stem}": named(video, vocabulary) for video in sorted(videos)}
    return "; ".join(f"{name}: {', '.join(labels)}" for name, labels in found.items() if labels) or "none"


def taught(folder: Path, scratch: Path) -> dict[str, Path]:
    """Each person's seventeen signs, and the two thumbs of both."""
    paths = {name: scratch / f"{name}.signs" for name in (*PEOPLE, "thumbs")}
    for person in PEOPLE:
        clips = sorted(folder.glob(f"*/{person}_*.mp4"))
        Lesson.begin(paths[person], ["color"]).add((clip.parent.name, read_clip(clip)) for clip in clips)
    takes = [
        take for person in PEOPLE for take in load_vocabulary(paths[person]).takes if take.label in THUMBS
    ]
    save_vocabulary(learn(takes, ["color"]), paths["thumbs"])
    return paths


def strangers(folder: Path, vocabularies: dict[str, Path]) -> None:
    right = {
        clip: named(clip, vocabularies[teacher]) == [clip.parent.name]
        for teacher, other in (PEOPLE, PEOPLE[::-1])
        for clip in sorted(folder.glob(f"*/{other}_*.mp4"))
    }
    poses = np.mean([hit for clip, hit in right.items() if clip.parent.name in POSES])
    wrong = ", ".join(f"{clip.parent.name}/{clip.stem}" for clip, hit in right.items() if not hit)
    print_table(
        ["Taught by the other person", "Eleven poses", "All seventeen", "Wrong"],
        [["Its sign once, and no other", poses, np.mean(list(right.values())), wrong]],
    )


def main() -> None:
    folder = data_parser(__doc__).parse_args().data / "webcam"
    quick, nobody = [folder / "quick_gestures.mp4"], list(folder.glob("nobody_signs/*.mp4"))
    with tempfile.TemporaryDirectory() as scratch:
        own = taught(folder / "hand_signs", Path(scratch))
        strangers(folder / "hand_signs", own)
        runs: list[tuple[str, Iterable[Path], Path | str]] = [
            ("quick_gestures", quick, "gestures"),
            ("quick_gestures", quick, own["thumbs"]),
            ("seated", folder.glob("seated/*/*.mp4"), "gestures"),
            *(("nobody_signs", nobody, each) for each in ("gestures", "isl-emergency", own["p1"])),
        ]
        rows = (
            [name, Path(vocabulary).stem, listed(videos, vocabulary)] for name, videos, vocabulary in runs
        )
        print_table(["Clips", "Vocabulary", "Labels"], rows)


if __name__ == "__main__":
    main()
