"""The people model's tuned numbers. Metres are as things appear, by the size of the body or hand."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PeopleSettings:
    max_people: int = 6

    # The budget is in the networks' nominal milliseconds, so that no clock decides a result.
    budget_ms: float = 9.0  # earned each frame, with one person or none
    budget_per_other_ms: float = 1.0
    max_budget_ms: float = 12.0
    saved_ms: float = 80.0  # the most that still frames put by for busy ones
    max_frame_ms: float = 19.0
    changed_levels: int = 14  # in any channel, for a cell of the thumbnail to count as changed

    # A change of look is the RMS difference of two patches, in their standard deviations.
    hand_sure_score: float = 0.5
    hand_wrist_score: float = 0.3  # enough where a body says that there is a hand
    hand_kept_score: float = 0.2
    hand_unsure_s: float = 0.3  # how long a hand lasts on such scores, away from any wrist
    hand_change: float = 0.2  # at which a hand is measured again
    hand_jump_change: float = 0.5  # at which it is sought by its colour
    hand_still_s: float = 0.5  # how often a still hand is measured
    hand_coast_s: float = 0.1  # how long a hand that the network misses is carried
    hanging_weight: float = 0.5  # of its change, and of its wait
    same_hand: float = 0.18  # mean distance between two sets of landmarks, as a share of the crop
    colour_levels: float = 10.0
    min_arrival: float = 0.08
    wrist_visibility: float = 0.1
    wrist_change: float = 0.3  # at which a bare wrist is tried again
    wrist_retry_s: float = 0.5
    at_wrist_m: float = 0.15

    body_score: float = 0.5
    body_detection_score: float = 0.75  # below this, the detector takes hands for bodies
    min_px_per_m: float = 20.0  # on fewer, the networks see people in noise
    body_still_s: float = 1.0
    body_moving_s: float = 0.15
    body_change_m2: float = 0.02  # of change that no hand explains, at which a body counts as moving
    body_audit_s: float = 2.0  # how often the detector is asked about a body that is followed
    same_body_m: float = 0.15
    face_score: float = 0.5
    face_sure_score: float = 0.75  # below this, the short-range detector takes fists for faces
    face_search_score: float = 0.6
    visible: float = 0.5

    search_change: float = 0.004  # the share of its window that must be new before a detector looks
    search_zoom: float = 3.0
    palm_search_s: float = 0.1
    face_search_s: float = 0.25
    body_search_s: float = 0.5
    idle_search_s: float = 4.0

    # Giving a hand to an arm costs its metres from the wrist, and these.
    reach_m: float = 0.95  # from the shoulder, beyond which it is never given
    unseen_wrist_m: float = 0.3
    handedness_m: float = 0.15
    keep_arm_m: float = 0.05
    handedness_memory: float = 0.85  # the weight that earlier votes keep at each measurement
    other_body_m: float = 0.15  # a hand goes to no body that costs this much more than another
    other_arm_m: float = 0.33  # nor to such an arm
    pair_m: float = 0.7  # within which two hands without a body are one person's

    # Giving a person a number costs the Hellinger distance between their colours, and these.
    absence_s: float = 5.0
    same_look: float = 0.55
    unseen_look: float = 0.43  # stands in where either has shown no body
    cost_a_metre: float = 0.15
    keep_number: float = 0.2
    look_memory: float = 0.9
    learn_look: float = 0.35  # a look further off than this may hold some of another person

    min_cutoff_hz: float = 1.0
    beta: float = 40.0  # Hz for each metre a second
    speed_cutoff_hz: float = 3.0


SETTINGS = PeopleSettings()
