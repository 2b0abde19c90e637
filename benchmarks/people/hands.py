"""Speed and hands against MediaPipe, the hands' sides, and the poses."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.common import print_table
from benchmarks.people.footage import HANDS_ALONE, ONE_PERSON, Clip, Models, paths
from benchmarks.people.peer import Peer
from pipeline.analyzers.people.events import Person
from pipeline.analyzers.people.person import HIPS, SHOULDERS
from pipeline.sources.files.images import image_files, read_image

_FOUND_WITHIN = 0.5  # hand sizes
_SIX_POSES = ("fist", "palm", "victory", "thumb_up", "thumb_down", "ok")


def error_of(theirs: ArrayLike, ours: Sequence[ArrayLike]) -> float:
    """The mean distance to the points of the nearest of `ours`, over the longer side of its box."""
    points = np.asarray(theirs)[:, :2]
    apart = (np.linalg.norm(np.asarray(hand)[:, :2] - points, axis=1).mean() for hand in ours)
    return float(min(apart, default=np.inf) / np.ptp(points, axis=0).max())


def peer_table(data: Path, peer: Peer, most: int | None, timed: bool) -> None:
    models, rows = Models(), []
    for title, sets in (("One person", ONE_PERSON), ("Hands alone", HANDS_ALONE)):
        together: dict[str, list[float]] = {}
        for name, patterns in sets.items():
            measures: dict[str, list[float]] = {}
            for path in paths(data, patterns, most):
                for key, values in _compare(Clip.read(path), models, peer, timed).items():
                    measures.setdefault(key, []).extend(values)
                    together.setdefault(key, []).extend(values)
            rows.append(_row(name, measures))
        rows.append(_row(f"**{title}**", together))
    header = ["Set", "Frames", "ms", "Holistic, ms", "Ratio", "Of Holistic's", "Of Hands'", "Of both's"]
    print_table(header, rows)


def _compare(clip: Clip, models: Models, peer: Peer, timed: bool) -> dict[str, list[float]]:
    holistic, hands = peer.ask(clip, "holistic", timed), peer.ask(clip, "hands")
    measures = {"peer_s": holistic.cpu_s, "cpu_s": [], "holistic": [], "hands": [], "both": []}
    for index, seen in enumerate(models.watch(clip.rgb, clip.times_s)):
        ours = [hand.points for person in seen.people.people for hand in person.hands]
        agreed = [
            hand for hand in holistic.hands[index] if error_of(hand, hands.hands[index]) < _FOUND_WITHIN
        ]
        measures["cpu_s"].append(seen.cpu_s)
        for key, found in (
            ("holistic", holistic.hands[index]),
            ("hands", hands.hands[index]),
            ("both", agreed),
        ):
            measures[key] += [error_of(hand, ours) for hand in found]
    return measures


def _row(name: str, measures: dict[str, list[float]]) -> list[object]:
    def recall(key: str) -> str:
        found = [error for error in measures[key] if error < _FOUND_WITHIN]
        return (
            f"{len(found) / len(measures[key]):.3f} of {len(measures[key])}, {np.mean(found):.1%}"
            if found
            else "–"
        )

    ours_ms, peer_ms = (1000 * float(np.mean(measures[key])) for key in ("cpu_s", "peer_s"))
    times = f"{ours_ms:.1f}", f"{peer_ms:.1f}", f"{ours_ms / peer_ms:.2f}"
    return [name, len(measures["cpu_s"]), *times, *map(recall, ("holistic", "hands", "both"))]


def side_table(data: Path, most: int | None) -> None:
    """UTD's one-armed gestures are all made with the right. Every second clip is mirrored, for the left."""
    models, right = Models(), []
    patterns = [f"signs/utd_gestures/{name}/*.mp4" for name in ("swipe_left", "swipe_right", "throw", "wave")]
    for number, path in enumerate(paths(data, patterns, most)):
        clip, side = (Clip.read(path).mirrored(), "left") if number % 2 else (Clip.read(path), "right")
        for seen in models.watch(clip.rgb, clip.times_s):
            raised = [one for person in seen.people.people for one in _raised_sides(person)]
            right += [set(raised) == {side}] if raised else []
    print_table(["UTD frames with a raised hand", "Side is right"], [[len(right), float(np.mean(right))]])


def _raised_sides(person: Person) -> list[str]:
    waist = np.inf if person.body is None else np.mean([person.body[i][1] for i in (*SHOULDERS, *HIPS)])
    return [hand.side for hand in person.hands if hand.xy[1] < waist]


def pose_table(data: Path) -> None:
    """A photo's pose is that of its highest hand. Each is also shown mirrored, as the other hand."""
    models, rows = Models(photos=True), []
    for folder in (*_SIX_POSES, "none"):
        photos = [read_image(path) for path in image_files(data / "webcam" / "poses" / folder)]
        photos += [np.ascontiguousarray(photo[:, ::-1]) for photo in photos]
        poses = []
        for seen in models.watch(photos, range(len(photos))):
            hands = [hand for person in seen.people.people for hand in person.hands]
            poses.append(min(hands, key=lambda hand: hand.xy[1]).pose if hands else "no hand")
        right = [pose not in _SIX_POSES if folder == "none" else pose == folder for pose in poses]
        wrong = Counter(str(pose) for pose, is_right in zip(poses, right, strict=True) if not is_right)
        halves = (float(half.mean()) for half in np.split(np.array(right), 2))
        rows.append([folder, *halves, ", ".join(f"{pose} {count}" for pose, count in wrong.items())])
    print_table(["Folder", "Right", "Mirrored", "Taken for"], rows)
