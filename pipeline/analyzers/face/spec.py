"""The face tracker, as the rest of the program knows it."""

from typing import Final, Literal, NamedTuple

from pipeline.analyzers.face.events import FaceEvent
from pipeline.events import XYXY
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options, Scope
from pipeline.sources.base import SourceInfo
from pipeline.text import typed_numbers

TrackerKind = Literal["default", "paper"]

CHOOSE_FACE, RELEASE_FACE = "choose_face", "release_face"
AUTO: Final = "auto"  # hands-free: the most prominent face is followed
_TRACK_FORM = "X,Y,W,H[@SECONDS]"


class Target(NamedTuple):
    """The face to follow: its box at one time."""

    xyxy: XYXY
    time_s: float = 0.0


def _target(text: str) -> Target | Literal["auto"]:
    if text.strip().lower() == AUTO:
        return AUTO
    box, at, seconds = text.partition("@")
    x, y, width, height = typed_numbers(box, 4, _TRACK_FORM)
    (time_s,) = typed_numbers(seconds.removesuffix("s"), 1, "seconds after @") if at else (0.0,)
    if min(width, height) <= 0 or time_s < 0:
        raise ValueError(f"the width and height must be above 0, and the time 0 or more: {text!r}")
    return Target((x, y, x + width, y + height), time_s)


TRACK: Option[Target | Literal["auto"] | None] = Option(
    "--track",
    None,
    "Follow the face in this box, or with auto the most prominent one.",
    f"{_TRACK_FORM}|auto",
    parse=_target,
    scope=Scope.MOMENT,
    timeless=(AUTO,),
)
TRACKER: Option[TrackerKind] = Option("--tracker", "default", "The tracking algorithm.", typed_as=TrackerKind)
FOLLOW_GESTURER: Option[bool] = Option(
    "--follow-gesturer", False, "Follow the face of whoever gestures.", typed_as=bool, needs="gesturer"
)


def _requires(source: SourceInfo, options: Options) -> tuple[str, ...]:
    """Where the gesturer model cannot run, a face can still be chosen by its box."""
    return ("gesturer",) if options[FOLLOW_GESTURER] and not source.photos else ()


def _refusal(source: SourceInfo, options: Options) -> str | None:
    if not source.has_color:
        return f"the face tracker needs colour or grey pictures, and {source.name} has only depth."
    target, duration_s = options[TRACK], source.duration_s
    if isinstance(target, Target) and duration_s is not None and target.time_s >= duration_s:
        return f"--track starts at {target.time_s:g} s, and {source.name} lasts {duration_s:.1f} s."
    return None


def _defaults(source: SourceInfo, options: Options) -> Options:
    if options[TRACK] is None and source.first_face is not None:
        return options.set(TRACK, Target(source.first_face))
    return options


FACE = ModelSpec(
    name="face",
    title="Face",
    about="Follows one face, says when it has gone, and finds it again.",
    color="#3ddbb8",
    analyzer="pipeline.analyzers.face.analyzer:FaceAnalyzer",
    panel="app.features.face.panel:FacePanel",
    layer="app.features.face.layer:FaceLayer",
    options=(TRACK, TRACKER, FOLLOW_GESTURER),
    events=(FaceEvent,),
    classes={"face": 4},
    every_frame=True,
    requires=_requires,
    refusal=_refusal,
    defaults=_defaults,
    started_by=(TRACK, FOLLOW_GESTURER),
    start_action=CHOOSE_FACE,
    stop_action=RELEASE_FACE,
)
