"""The algorithm of Bao, Zhang and Wang (2016): detect the face in every frame, and learn from it."""

import math

import numpy as np

from pipeline.analyzers.face.tracker.contract import Depth, FaceDetail, Match
from pipeline.analyzers.face.tracker.forest import Forest
from pipeline.analyzers.face.tracker.patterns import CODES, PATCH, as_vectors, encode, sample_grey
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose, Xyxy
from pipeline.analyzers.face.tracker.scanning import Window, scan
from pipeline.analyzers.face.tracker.settings import MIN_FACE_PX, PaperSettings
from pipeline.analyzers.face.tracker.skin import SkinModel, skin_regions
from pipeline.analyzers.face.tracker.target_model import TargetModel, standardise
from pipeline.errors import KinesightError


class PaperTracker:
    def __init__(self, rgb: Bytes, pose: Pose, settings: PaperSettings | None = None) -> None:
        self._settings = s = settings or PaperSettings()
        least = _least_size(rgb, s)
        if pose.size < least:
            raise KinesightError(
                f"the box is too small for the paper's tracker, which needs {math.ceil(least)} pixels "
                "a side in a frame of this size. Use the default tracker."
            )
        rng = np.random.default_rng(0)
        self._forest = Forest(s.forest, rng)
        self._model = TargetModel(2 * CODES, s.looks, s.first_samples)
        self._skin = SkinModel(rgb, pose, s.skin_tolerance)
        self._pose = pose
        self._aspect = pose.width / pose.height
        for warped in pose.jittered(rng, s.first_samples, s.first_jitter):
            self._learn(_patch(rgb, Pose(*warped)), positive=True)
        for _ in range(s.first_samples):
            self._learn(_patch(rgb, _elsewhere(rng, pose, rgb.shape)), positive=False)

    def update(self, rgb: Bytes, elapsed_s: float, depth_mm: Depth | None = None) -> Match | None:
        s = self._settings
        windows = self._search(rgb)
        if not windows:
            return None
        best = windows[0]
        confidence = self._verify(best)
        if confidence is None:
            return None
        if s.pn_learning:
            windows = self._constrain(rgb, windows)
        windows = [window for window in windows if window.score >= s.accept] or windows[:1]
        if not windows:
            return None
        mean = np.average([window.pose for window in windows], axis=0, weights=[w.score for w in windows])
        self._pose = Pose(*mean.tolist())
        self._skin.adopt(rgb, self._pose)
        if best.score < s.sure:
            self._learn(_patch(rgb, self._pose), positive=True)
        return Match(self._pose, confidence)

    def interrupt(self, zoom: float = 1.0) -> None:
        self._pose = self._pose.scaled(zoom)

    def detail(self, rgb: Bytes) -> FaceDetail:
        return FaceDetail(self._skin.map(rgb), self._model.positives.recent, self._model.negatives.recent)

    def _search(self, rgb: Bytes) -> list[Window]:
        """The forest's best window for each box ratio, best first."""
        s = self._settings
        areas: list[Xyxy] = [(0, 0, rgb.shape[1], rgb.shape[0])]
        if s.skin_search:
            areas = skin_regions(self._skin.map(rgb), rgb.shape, s.least_skin * self._pose.size**2)
        best = []
        for across, down in s.ratios:
            box = self._pose.scaled(across, down)
            stretch = box.width / box.height / self._aspect
            plausible = 1 / s.max_stretch < stretch < s.max_stretch and _least_size(rgb, s) < box.size < max(
                rgb.shape
            )
            if plausible or across == down:
                found = [
                    window
                    for area in areas
                    for window in scan(self._forest, rgb, area, box, stride=1, floor=s.floor, keep=1)
                ]
                best += sorted(found, key=lambda window: -window.score)[:1]
        return sorted(best, key=lambda window: -window.score)

    def _verify(self, best: Window) -> float | None:
        if not self._settings.ncc:
            return best.score if best.score >= self._settings.accept else None
        decision = float(self._model.decision(standardise(as_vectors(encode(best.patch[None]))))[0])
        return best.score if decision > self._settings.least_decision else None

    def _constrain(self, rgb: Bytes, windows: list[Window]) -> list[Window]:
        """P-N learning: teach the forest where it breaks a constraint, and keep the windows that fit."""
        s = self._settings
        best = windows[0]
        if self._skin.share(rgb, best.pose) < s.mostly_skin:
            self._learn(best.patch, positive=False)
            return []
        kept = []
        for window in windows:
            if best.pose.boxes_from(window.pose) > 0.5:
                if window.score >= s.accept:
                    self._learn(window.patch, positive=False)
                continue
            if window.score < s.accept and self._skin.share(rgb, window.pose) >= s.mostly_skin:
                self._learn(window.patch, positive=True)
            kept.append(window)
        return kept

    def _learn(self, patch: Floats, *, positive: bool) -> None:
        codes = encode(patch[None])
        self._forest.add(codes, positive)
        looks = self._model.positives if positive else self._model.negatives
        looks.add(standardise(as_vectors(codes))[0], patch)


def _least_size(rgb: Bytes, settings: PaperSettings) -> float:
    return max(math.sqrt(rgb.shape[0] * rgb.shape[1] / settings.most_boxes), MIN_FACE_PX)


def _patch(rgb: Bytes, pose: Pose) -> Floats:
    margin = 2  # Room for the blur, which in a scan sees the pixels around the window.
    side = PATCH + 2 * margin
    return sample_grey(rgb, pose.scaled(side / PATCH), (side, side))[margin:-margin, margin:-margin].copy()


def _elsewhere(rng: np.random.Generator, face: Pose, frame_shape: tuple[int, ...]) -> Pose:
    """A random box that misses the face, or overlaps it least if the face fills the frame."""
    boxes = [face._replace(x=x, y=y) for y, x in rng.uniform(0, frame_shape[:2], (10, 2)).tolist()]
    return max(boxes, key=lambda box: min(face.boxes_from(box), 1))
