"""The clips that the traffic benchmarks make, with FFmpeg."""

import subprocess
from pathlib import Path

MOTORWAY = "vehicles/videos/motorway-overpass.mp4"
MOTORWAY_LINE = 350 / 540  # of the picture's height; 11 cars cross it
_ENCODER = ("-an", "-map_metadata", "-1", "-preset", "ultrafast", "-crf", "20", "-threads", "1")


def _ffmpeg(*words: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


def transcode(video: Path, target: Path, filters: str) -> Path:
    _ffmpeg("-i", video, "-vf", filters, *_ENCODER, target)
    return target


def cut_up(video: Path, folder: Path, length_s: float, filters: str = "null") -> Path:
    folder.mkdir()
    keys = "-force_key_frames", f"expr:gte(t,n_forced*{length_s})"
    cuts = "-f", "segment", "-segment_time", length_s - 0.02, "-reset_timestamps", 1
    _ffmpeg("-i", video, "-vf", filters, *_ENCODER, *keys, *cuts, folder / "%d.mp4")
    return folder


def looped(video: Path, target: Path, times: int) -> Path:
    _ffmpeg("-stream_loop", times - 1, "-i", video, "-an", "-c", "copy", target)
    return target
