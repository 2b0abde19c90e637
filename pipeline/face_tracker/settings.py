"""Every tuned number of the face tracker."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FollowerSettings:
    window_cells: int = 36
    face_cells: float = 9
    filter_cells: int = 13
    peak_cells: float = 0.7
    ridge: float = 2.0
    edge_ridge: float = 6.0
    edge_power: float = 2
    first_steps: int = 20
    steps: int = 2
    lesson_frames: float = 1.9
    filter_rate: float = 0.013
    first_weight: float = 10
    palette_rate: float = 0.04
    shape_rate: float = 0.025
    shape_context: float = 1.1
    shape_anchor: float = 0.3
    p1: float = 1
    p2: float = 1
    p4: float = 0
    p3: float = 0
    ch: int = 18
    shape_inertia: float = 0.02
    shape_steps: tuple = ((0.07, 0.07, 0), (0, 0, 0.12))
    side: int = 32
    shape_gain: float = 0.35
    upright: float = 0.98
    skin_weight: float = 0.12
    noise: float = 0.05
    light_gain: float = 3.0
    colour_gain: float = 5.0
    skin_gain: float = 1.0


MIN_FACE_PX = 8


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
    mostly_skin: float = 0.5
    floor: float = 0.4  # The least score of a ratio's best window.
    accept: float = 0.5
    sure: float = 0.95
    least_decision: float = 0.52
    max_stretch: float = 1.5


@dataclass(frozen=True, slots=True)
class MemorySettings:
    forest: ForestSettings = ForestSettings()
    looks: int = 128
    founders: int = 16
    first_looks: int = 3
    first_positives: int = 20
    first_negatives: int = 40
    positives: int = 6
    negatives: int = 4
    jitter: float = 0.06
    forest_sure: float = 0.85
    pattern_weight: float = 0.4
    vote_weight: float = 0.5
    mirror_novel: float = 0.6
    novel: float = 0.85
    every_s: float = 0.09
    wait_s: float = 0.39
    align_steps: tuple = (1.3, 1, 0.6)
    waiting: int = 8
    tones_rate: float = 0.6


@dataclass(frozen=True, slots=True)
class HabitSettings:
    skin_weight: float = 0.9
    strain_keep: float = 0.6
    most_novelty: float = 0.45
    most_colour: float = 0.12
    rate: float = 0.07
    first_peak: float = 0.7
    first_novelty: float = 0.3
    first_colour_change: float = 0.15
    peak_floor: float = 0.02
    novelty_floor: float = 0.25
    colour_floor: float = 0.06
    novelty_weight: float = 0.9
    colour_weight: float = 0.55
    peak_weight: float = 0.7


@dataclass(frozen=True, slots=True)
class SearchSettings:
    tiles: float = 2
    least_skin: float = 0.65
    everywhere_every: int = 7
    tile_boxes: float = 7
    stride: int = 2
    floor: float = 0.3
    keep: int = 5
    size_ratio: float = 1.22
    size_steps: tuple[int, ...] = (0, -1, 1, 0, -2, 2, 0, -1, 1, 0, -3, 3, 0, -1, 1, -4, 4, 0, -2, 2, -5, 5)


@dataclass(frozen=True, slots=True)
class HybridSettings:
    forest: bool = True
    follower: FollowerSettings = FollowerSettings()
    memory: MemorySettings = MemorySettings()
    search: SearchSettings = SearchSettings()
    patrol: SearchSettings = SearchSettings(tiles=1, floor=0.15, keep=6, size_steps=(0, -1, 0, 1))
    patrol_s: float = 0.25
    momentum: float = 0.3
    recentre_boxes: float = 0.6
    habit: HabitSettings = HabitSettings()
    leap_likeness: float = 0.35
    least_reach: float = 0.5
    most_reach: float = 1.1
    reach_per_miss: float = 2.5
    close_reach: float = 0.4
    exact_reach: float = 0.1
    catch_up: float = 4
    drift_sizes: tuple = ((1.2, 0.7, 1.8), (0.85, 1.45, 1.0))
    resume: float = 1.3
    resume_likeness: float = 0.25
    strain: float = 2.7
    hurry: float = 2
    hold: float = 1.45
    sure: float = 0.75
    least_peak: float = 0.25
    other_least: float = 0.55
    least_likeness: float = 0.12
    recognise_skin: float = 0.4
    least_inside: float = 0.4
    whole: float = 0.8
    grace_s: float = 0.25
    other_margin: float = 0.05
    recognise: float = 0.66
    recognise_peak: float = 0.25
    candidates: int = 2
    size_s: float = 0.1
    lead: float = 0.3
    switch: float = 0.5
    switch_elsewhere: float = 0.72
    switch_margin: float = 0.15
    depth_jump_m: float = 0.2
    depth_speed_m_s: float = 2.0
    depth_size_pull: float = 0.15
    depth_leeway: float = 1.6
    depth_misfit: float = 1.45
