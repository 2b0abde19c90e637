"""Running means of a face's match scores, and the anomaly score of a new sighting against them."""

import math

from pipeline.analyzers.face.tracker.follower import Sighting
from pipeline.analyzers.face.tracker.memory import Look
from pipeline.analyzers.face.tracker.palette import is_colourful
from pipeline.analyzers.face.tracker.settings import BaselineSettings


class Baseline:
    """Judging by ratios lets one threshold suit both a still webcam and shaky, blurred footage."""

    def __init__(self, first: Sighting, settings: BaselineSettings) -> None:
        self._settings = s = settings
        self.skin = first.skin
        self._peak = s.first_peak * first.peak
        self._novelty = s.first_novelty
        self._colour_change = s.most_colour_change
        self._colour_floor = s.colour_floor if is_colourful(first.rgb) else s.grey_floor
        self._count = 0
        self._strain = 0.0

    @property
    def likeness(self) -> float:
        return 1 - self._novelty

    def peak_share(self, look: Look) -> float:
        floor = self._settings.peak_floor
        return (max(look.seen.peak, 0) + floor) / (max(self._peak, 0) + floor)

    def skin_share(self, look: Look) -> float:
        floor = self._settings.skin_floor
        return (look.seen.skin + floor) / (self.skin + floor)

    def colour_surprise(self, look: Look) -> float:
        usual = min(self._colour_change, self._settings.most_colour_change)
        return math.log((look.colour_change + self._colour_floor) / (usual + self._colour_floor))

    def surprise(self, look: Look) -> float:
        """The anomaly score, near 0 while all is well. A turn raises one or two terms; an occluder, all."""
        s = self._settings
        usual_novelty = min(self._novelty, s.most_novelty) + s.novelty_floor
        return (
            s.novelty_weight * math.log((1 - look.recent + s.novelty_floor) / usual_novelty)
            + s.colour_weight * self.colour_surprise(look)
            - s.peak_weight * math.log(min(self.peak_share(look), 1))
            - s.skin_weight * math.log(min(self.skin_share(look), 1))
        )

    def strain(self, look: Look) -> float:
        """A leaky cumulative sum of the anomaly score, which catches an occluder that slides in."""
        return self._strain + self.surprise(look)

    def rest(self, frames: float) -> None:
        """Decays the cumulative sum over frames in which the face is lost."""
        self._strain *= self._settings.strain_keep**frames

    def relax(self) -> None:
        self._strain = 0.0

    def learn(self, look: Look, frames: float) -> None:
        s = self._settings
        self._strain = max(self.strain(look), 0) * s.strain_keep**frames
        self._count += 1
        rate = max(s.rate * frames, 1 / (self._count + 2))
        self.skin += rate * (look.seen.skin - self.skin)
        self._peak += rate * (look.seen.peak - self._peak)
        self._novelty += rate * (1 - look.recent - self._novelty)
        self._colour_change += rate * (look.colour_change - self._colour_change)
