"""The vehicle model, as the rest of the program knows it."""

from pathlib import Path

from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.errors import KinesightError
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options, Scope
from pipeline.sources.base import SourceInfo
from pipeline.text import typed_names
from pipeline.traffic.events import CrossingEvent
from pipeline.traffic.site import LINE_FORM, CountLine, Site, misfit

DEFAULT_MIN_SCORE = 0.35
WEAK_SCORE = 0.2  # down to this, a detection carries on a confirmed track

LINES: Option[tuple[CountLine, ...]] = Option(
    "--line",
    (),
    "Count vehicles across this line. May be repeated.",
    LINE_FORM,
    typed_as=list[str],
    parse=lambda texts: tuple(map(CountLine.parse, texts)),
    scope=Scope.SOURCE,
    needs="vehicles",
)
CLASSES: Option[tuple[str, ...]] = Option(
    "--classes",
    (),
    "Among car, bus, truck, motorcycle, bicycle and person. The default is all but person.",
    "LIST",
    parse=typed_names,
    needs="vehicles",
)
MIN_SCORE: Option[float | None] = Option(
    "--min-score", None, "Leave out vehicles below it.", "S", typed_as=float, bounds=(0, 1)
)
VEHICLE_WEIGHTS: Option[Path | None] = Option(
    "--vehicle-weights", None, "A model from `train vehicles`.", "FILE", typed_as=Path
)

# Not on the command line. Tracks are wanted for a study alone: all classes, no masks, and few frames.
TRACKS_ONLY: Option[bool] = Option("tracks only", False, "")
# Nor this. The window counts the file by itself, so the frames that playback skips do not matter.
PLAYBACK_ONLY: Option[bool] = Option("playback only", False, "", scope=Scope.SOURCE)


def _refusal(source: SourceInfo, options: Options) -> str | None:
    lines = options[LINES]
    if not source.has_color:
        return f"the vehicle model needs colour, and {source.name} has only depth."
    if lines and source.photos:
        return f"lines count moving vehicles, and {source.name} is taken as photos. For frames, add --fps N."
    try:
        Site(size_wh=source.size_wh).having(lines)
    except KinesightError as error:
        return str(error)
    return misfit(lines, source.size_wh, source.name)


VEHICLES = ModelSpec(
    name="vehicles",
    title="Vehicles",
    about="Outlines and follows vehicles, from bicycles to buses, and counts them at lines that you draw.",
    color="#62b4ff",
    analyzer="pipeline.analyzers.vehicles.analyzer:VehiclesAnalyzer",
    panel="app.features.vehicles.panel:VehiclesPanel",
    layer="app.features.vehicles.layer:VehiclesLayer",
    options=(LINES, CLASSES, MIN_SCORE, VEHICLE_WEIGHTS),
    events=(VehiclesEvent, CrossingEvent),
    classes={"car": 1, "bus": 2, "truck": 3, "motorcycle": 6, "bicycle": 7, "person": 8},
    refusal=_refusal,
)
