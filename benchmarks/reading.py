"""CPU time to read video, as a ratio to PyAV's bare decoding of the same file to RGB."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from pipeline.opening import open_source

_ROUNDS = 3


def _bare(path: Path) -> int:
    reformatter = VideoReformatter()
    with av.open(str(path)) as container:
        container.streams.video[0].cctx.thread_count = 1
        pictures = container.decode(video=0)
        return sum(reformatter.reformat(p, format="rgb24", threads=1).to_ndarray().ndim > 0 for p in pictures)


def _ours(path: Path) -> int:
    with open_source(path) as source:
        return sum(1 for _ in source)


def _ms_a_frame(read: Callable[[Path], int], path: Path) -> float:
    started_s = time.process_time()
    frames = read(path)
    return 1000 * (time.process_time() - started_s) / frames


def main(paths: list[Path]) -> None:
    for path in paths:
        rounds = [(_ms_a_frame(_bare, path), _ms_a_frame(_ours, path)) for _ in range(_ROUNDS)]
        bare_ms, our_ms = map(min, zip(*rounds, strict=True))
        print(f"{path.name}: {our_ms:.2f} ms a frame, {our_ms / bare_ms:.2f} times bare decoding")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
