"""How the measures of a sighting usually come out on this face, and so how surprising a new one is."""

import math

from pipeline.face_tracker.follower import Sighting
from pipeline.face_tracker.memory import Look
from pipeline.face_tracker.palette import is_colourful
from pipeline.face_tracker.settings import HabitSettings


class Habit:
    """Judging by ratios lets one threshold suit both a still webcam and shaky, blurred footage."""

    def __init__(self, first: Sighting, settings: HabitSettings) -> None:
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
        """About 0 as a rule. A turning head upsets one or two measures; a stranger or a cover upsets all."""
        s = self._settings
        usual_novelty = min(self._novelty, s.most_novelty) + s.novelty_floor
        return (
            s.novelty_weight * math.log((1 - look.recent + s.novelty_floor) / usual_novelty)
            + s.colour_weight * self.colour_surprise(look)
            - s.peak_weight * math.log(min(self.peak_share(look), 1))
            - s.skin_weight * math.log(min(self.skin_share(look), 1))
        )

    def strain(self, look: Look) -> float:
        """Surprise summed over the last few frames, which catches a cover that slides in."""
        return self._strain + self.surprise(look)

    def rest(self, frames: float) -> None:
        """Strain fades while nothing is being followed."""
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
