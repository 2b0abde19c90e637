"""Every tuned number of the face tracker.

A rate is the share of an old estimate that one frame at NOMINAL_FPS replaces. A likeness is an NCC, up to 1.
"""

from dataclasses import dataclass

MIN_FACE_PX = 8
NOMINAL_FPS = 30


@dataclass(frozen=True, slots=True)
class ForestSettings:
    trees: int = 16
    samples_per_class: int = 300
    founders: int = 20  # The first samples of each class are never evicted.
    max_gini: float = 0.05  # A leaf more impure than this is split.
    min_split: int = 2
    tests_per_split: int = 8
    regrow_every: int = 10  # Samples between the regrowing of one tree and of the next.


@dataclass(frozen=True, slots=True)
class PaperSettings:
    """The paper's numbers, and ours where it gives none. The first four fields are its ablation."""

    pn_learning: bool = True
    ncc: bool = True
    ratios: tuple[tuple[float, float], ...] = ((1, 1), (0.8, 1), (1.3, 1), (1, 0.8), (1, 1.3))
    skin_search: bool = True
    forest: ForestSettings = ForestSettings(trees=40, tests_per_split=2)
    looks: int = 300
    first_samples: int = 20
    first_jitter: float = 0.02
    skin_tolerance: float = 5
    least_skin: float = 0.1  # Skin regions smaller than this share of the box are not searched.
    mostly_skin: float = 0.3
    floor: float = 0.4  # The least score of a ratio's best window.
    accept: float = 0.6
    sure: float = 0.95
    least_decision: float = 0.52
    max_stretch: float = 1.5  # How far the ratios may take the box from its first proportions.
    most_boxes: float = 2500  # Frame area over box area. The scan's time and memory grow with it.


@dataclass(frozen=True, slots=True)
class FollowerSettings:
    # The position filter. Sizes are in cells of four pixels.
    window_cells: int = 36
    face_cells: int = 9
    filter_cells: int = 13
    peak_cells: float = 0.7
    ridge: float = 2.0
    edge_ridge: float = 6.0  # The further ridge at the box's edge, which keeps the filter off the background.
    first_steps: int = 12  # Of conjugate gradients.
    steps: int = 2
    lesson_frames: float = 2.9  # It learns about every third frame.
    filter_rate: float = 0.013
    first_weight: float = 10  # The user's own box counts as this many frames.
    # Its features.
    noise: float = 0.03  # Gradients under this share of the brightness are damped.
    light_gain: float = 2.0
    colour_gain: float = 3.0
    palette_anchor: float = 0.3
    palette_rate: float = 0.04
    skin_weight: float = 0.2  # Of the share of face colour, beside the filter's response.
    # Size and tilt. A step is in log width, log height and radians.
    shape_steps: tuple[tuple[float, float, float], ...] = ((0.07, 0.07, 0), (0, 0, 0.12))
    shape_context: float = 1.1
    shape_gain: float = 0.35
    shape_inertia: float = 0.02
    shape_rate: float = 0.025
    shape_anchor: float = 0.3  # The first frame's lasting share of the template.
    # Between these likenesses, the shape goes from frozen to free.
    familiar: tuple[float, float] = (0.25, 0.6)
    upright: float = 0.98  # The share of the tilt that a frame keeps.


@dataclass(frozen=True, slots=True)
class MemorySettings:
    forest: ForestSettings = ForestSettings()
    looks: int = 128
    founders: int = 16
    pattern_weight: float = 0.4  # Of 2bitBP in a likeness; gradients have the rest.
    novel: float = 0.85  # A look more like a stored one than this is not stored.
    mirror_novel: float = 0.6
    every_s: float = 0.09
    wait_s: float = 0.39  # Before a look is trusted.
    first_wait_s: float = 0.13
    first_looks: int = 3
    tones_rate: float = 0.6
    # Samples offered to the forest for each trusted look.
    first_samples: tuple[int, int] = (20, 30)  # Positives, negatives.
    samples: tuple[int, int] = (6, 4)
    jitter: float = 0.06
    negative_boxes: tuple[float, float] = (0.45, 1.6)
    forest_sure: float = 0.85
    vote_weight: float = 0.5  # Of the forest's score, beside likeness, in ranking windows.
    align_steps: tuple[float, ...] = (1.3, 1, 0.6)


@dataclass(frozen=True, slots=True)
class BaselineSettings:
    """A floor is added to both sides of a ratio, so that a very still scene does not make it jumpy."""

    rate: float = 0.07
    first_peak: float = 0.7  # The filter's peak is lower on later frames than on its training frame.
    first_novelty: float = 0.3
    most_novelty: float = 0.45
    most_colour_change: float = 0.12
    peak_floor: float = 0.02
    skin_floor: float = 0.1
    novelty_floor: float = 0.25
    colour_floor: float = 0.06
    grey_floor: float = 0.025
    peak_weight: float = 0.5
    skin_weight: float = 0.9
    novelty_weight: float = 0.9
    colour_weight: float = 0.55
    strain_keep: float = 0.6


@dataclass(frozen=True, slots=True)
class MotionSettings:
    momentum: float = 0.3
    least_reach: float = 0.5
    most_reach: float = 1.1
    reach_per_miss: float = 2.5
    miss_rate: float = 0.07
    size_frames: float = 3


@dataclass(frozen=True, slots=True)
class SearchSettings:
    tiles: float = 2  # A frame's budget.
    tile_boxes: float = 7
    stride: int = 2
    floor: float = 0.3
    keep: int = 5  # Windows from each tile.
    least_skin: float = 0.65  # As a share of the face's usual.
    everywhere_every: int = 7  # One pass in so many ignores colour.
    size_ratio: float = 1.22
    size_steps: tuple[int, ...] = (
        0, -1, 1, 0, -2, 2, 0, -1, 1, 0, -3, 3, 0, -1, 1, -4, 4, 0, -2, 2, -5, 5, -6, 6,
    )  # fmt: skip


@dataclass(frozen=True, slots=True)
class DepthSettings:
    noise_m: float = 0.05
    head_m: float = 0.2
    walk_m_s: float = 1.0
    leeway: float = 1.6  # Scales the anomaly thresholds when depth shows that nothing occludes the face.
    most_misfit: float = 1.45
    size_pull: float = 0.15
    size_frames: int = 100


@dataclass(frozen=True, slots=True)
class LightingSettings:
    """In log brightness. The spread is how unevenly the picture changed; a cut changes it very unevenly."""

    least_jump: float = 0.1
    spread_share: float = 0.4
    most_spread: float = 0.2
    trend_keep: float = 0.9
    least_trend: float = 0.1  # A slow change of hue is believed once it adds up to this.


@dataclass(frozen=True, slots=True)
class ReidentifySettings:
    """What it takes to recognise the face, in units of the filter's peak. A good sighting peaks near 0.4."""

    needed: float = 0.27
    later: float = 0.03  # How much more is needed after `later_s` away.
    later_s: float = 6
    of_peak_share: float = 0.2
    of_likeness: float = 0.12
    # Doubts. Each has a weight, and the value from which it counts.
    unlike: tuple[float, float] = (0.5, 0.4)
    rival: tuple[float, float] = (0.4, 0.2)
    size: tuple[float, float] = (0.2, 0.15)  # In log size.
    skin: tuple[float, float] = (0.35, 0.9)
    tones: float = 0.06
    usurper: float = 0.12
    # Capped, so that a clear sighting still passes at another distance and in another light.
    most_size: float = 0.1
    most_tones: float = 0.09
    most_doubt: float = 0.19  # Of skin, tones and a usurper together.
    clear_likeness: float = 0.68  # Enough by itself: in blur or a new light, every peak is low.
    rival_margin: float = 0.05


@dataclass(frozen=True, slots=True)
class HybridSettings:
    forest: bool = True  # Off for the ablation: no search, and no look at rivals.
    follower: FollowerSettings = FollowerSettings()
    memory: MemorySettings = MemorySettings()
    baseline: BaselineSettings = BaselineSettings()
    motion: MotionSettings = MotionSettings()
    depth: DepthSettings = DepthSettings()
    lighting: LightingSettings = LightingSettings()
    reidentify: ReidentifySettings = ReidentifySettings()
    search: SearchSettings = SearchSettings()
    patrol: SearchSettings = SearchSettings(
        tiles=1, floor=0.15, keep=6, everywhere_every=2, size_steps=(0, 0, -1, 0, 1)
    )
    # Following. Distances are in boxes.
    close_reach: float = 0.4
    exact_reach: float = 0.1
    apart_boxes: float = 0.6
    leap_likeness: float = 0.35
    leap_surprise: float = 0.4
    most_frames: float = 6  # The most that one frame counts for, however long the gap before it.
    catch_up_frames: float = 4
    hurry_likeness: float = 0.65
    most_size: float = 1.2  # Of the frame's longer side.
    # Holding on.
    least_inside: float = 0.4
    hold_slack: float = 0.15  # How far under half its usual value the likeness may fall.
    resume_slack: float = 0.05
    resume_boxes: float = 0.8
    resume_surprise: float = 1.15
    second_opinion: float = 0.45
    grace_s: float = 0.25  # For so long after a loss, the face can be resumed without being recognised.
    other_likeness: float = 0.55
    least_peak: float = 0.25
    most_surprise: float = 1.45
    most_strain: float = 2.5
    near_surprise: float = 1.7  # A sighting that fails by less than these two may still be the face.
    near_fall: float = 0.55  # Of the likeness, from its usual value.
    # Learning.
    sure_surprise: float = 0.75
    whole: float = 0.8
    # Recognising.
    find_reach: float = 0.3
    usurper_likeness: float = 0.6
    stale_s: float = 1.5
    stale_every: int = 3
    lead: float = 0.3
    lead_gain: float = 0.01
    # Rivals.
    patrol_s: float = 0.33
    drift_sizes: tuple[tuple[float, ...], ...] = ((1.2, 0.7, 1.8), (0.85, 1.45, 1.0))
    twin_likeness: float = 0.78
    switch: float = 0.55
    switch_elsewhere: float = 0.72
    switch_margin: float = 0.15
