"""Asks MediaPipe, in its own environment, what it finds in a clip."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np

from benchmarks.people.footage import Clip

Points = list[list[float]]


class Answer(msgspec.Struct):
    """Each list has an entry for each frame."""

    cpu_s: list[float]
    hands: list[list[Points]]
    bodies: list[Points | None]


class Peer:
    def __init__(self, python: Path, cache: Path) -> None:
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        self._process = subprocess.Popen(
            [python, Path(__file__).with_name("peer_script.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def ask(self, clip: Clip, solution: Literal["holistic", "hands"], timed: bool = False) -> Answer:
        """An answer is kept, and used again unless its times are wanted."""
        kept = self._cache / f"{clip.name}.{solution}.json"
        if timed or not kept.exists():
            assert self._process.stdin is not None and self._process.stdout is not None
            with tempfile.TemporaryDirectory() as folder:
                np.save(frames := Path(folder, "frames.npy"), np.stack(clip.rgb))
                print(json.dumps({"frames": str(frames), "solution": solution}), file=self._process.stdin)
                self._process.stdin.flush()
                line = self._process.stdout.readline()
            if not line:
                raise SystemExit("The peer ended. Its Python needs mediapipe==0.10.21.")
            kept.write_text(line)
        return msgspec.json.decode(kept.read_bytes(), type=Answer)
