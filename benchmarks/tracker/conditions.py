"""The same clips under hard conditions."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks.tracker.clips import Clip, moved
from pipeline.analyzers.face.tracker.pose import Bytes, Pose


def _recoloured(clip: Clip, recolour: Callable[[Bytes, float], Bytes]) -> Clip:
    return replace(
        clip, frames=np.stack([recolour(rgb, at / clip.fps) for at, rgb in enumerate(clip.frames)])
    )


def _lit(clip: Clip, gains: Callable[[float], np.ndarray | tuple[float, ...]]) -> Clip:
    return _recoloured(clip, lambda rgb, time_s: cv2.transform(rgb, np.diag(gains(time_s))))


def _darken_skin(rgb: Bytes, time_s: float) -> Bytes:
    """Every reddish pixel falls to as little as a third, and the rest of the scene stays as bright."""
    redness = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., 1], (3, 3))
    weight = np.clip((redness.astype(np.float32) - 130) / 8, 0, 1)
    return cv2.blendLinear(cv2.transform(rgb, np.diag([0.42, 0.35, 0.32])), rgb, weight, 1 - weight)


def _with_black_frames(clip: Clip) -> Clip:
    """Three black frames in every sixty."""
    black = np.arange(len(clip.frames)) % 60 >= 57
    frames, truth = clip.frames.copy(), clip.truth_xyxy.copy()
    frames[black], truth[black] = 0, np.nan
    return replace(clip, frames=frames, truth_xyxy=truth)


def _sixteen_pixels(clip: Clip) -> Clip:
    scale = 16 / np.median(clip.truth_xyxy[:, 2] - clip.truth_xyxy[:, 0])
    frames = [cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for rgb in clip.frames]
    return replace(clip, frames=np.stack(frames), truth_xyxy=clip.truth_xyxy * scale)


def _reframed(clip: Clip, place: Callable[[Pose], Pose], size_wh: tuple[int, ...]) -> Clip:
    """A camera that follows the face, a little loosely, and holds it at `place`."""
    frames, truth = [], []
    path = gaussian_filter1d(clip.truth_xyxy, 1.5, axis=0, mode="nearest")
    for rgb, xyxy, aim in zip(clip.frames, clip.truth_xyxy, map(Pose.from_xyxy, path), strict=True):
        to = place(aim)
        frames.append(moved(rgb, aim, to, size_wh))
        truth.append((xyxy - (aim.x, aim.y) * 2) * to.width / aim.width + (to.x, to.y) * 2)
    return replace(clip, frames=np.stack(frames), truth_xyxy=np.array(truth))


def _at_the_edge(clip: Clip) -> Clip:
    return _reframed(clip, lambda face: face._replace(x=face.width / 2), clip.frames.shape[2:0:-1])


def _filling_the_frame(clip: Clip) -> Clip:
    def place(face: Pose) -> Pose:
        return face.scaled(220 / max(face.width, face.height))._replace(x=120, y=120)

    return _reframed(clip, place, (240, 240))


CONDITIONS: dict[str, Callable[[Clip], Clip]] = {
    "as filmed": lambda clip: clip,
    "at the frame's edge": _at_the_edge,
    "16 pixels wide": _sixteen_pixels,
    "filling the frame": _filling_the_frame,
    "black frames": _with_black_frames,
    "darkened skin": lambda clip: _recoloured(clip, _darken_skin),
    "blue light": lambda clip: _lit(clip, lambda _: (0.35, 0.55, 1.0)),
    "cycling coloured light": lambda clip: _lit(
        clip, lambda s: 0.7 + 0.3 * np.cos(1.5 * s + np.arange(3) * 2.1)
    ),
}
