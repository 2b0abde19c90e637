"""The vehicle model, as the rest of the program knows it."""

from pathlib import Path

from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options, Scope
from pipeline.sources.base import SourceInfo
from pipeline.text import typed_names, typed_numbers
from pipeline.traffic.crossings import Line
from pipeline.traffic.events import CrossingEvent

MAX_LINES = 32
_LINE_FORM = "X1,Y1,X2,Y2"


def _line(text: str) -> Line:
    x1, y1, x2, y2 = typed_numbers(text, 4, _LINE_FORM)
    if (x1, y1) == (x2, y2):
        raise ValueError(f"both ends are the same point: {text!r}")
    return x1, y1, x2, y2


LINES: Option[tuple[Line, ...]] = Option(
    "--line",
    (),
    "Count vehicles across this line. May be repeated.",
    _LINE_FORM,
    typed_as=list[str],
    parse=lambda texts: tuple(map(_line, texts)),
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


def _refusal(source: SourceInfo, options: Options) -> str | None:
    lines = options[LINES]
    if not source.has_color:
        return f"the vehicle model needs colour, and {source.name} has only depth."
    if len(lines) > MAX_LINES:
        return f"there are {len(lines)} counting lines, and the limit is {MAX_LINES}."
    if lines and source.photos:
        return f"lines count moving vehicles, and {source.name} is taken as photos. For frames, add --fps N."
    width, height = source.size_wh
    for x1, y1, x2, y2 in lines:
        where = f"--line {x1:g},{y1:g},{x2:g},{y2:g}"
        if max(x1, x2) <= 0 or max(y1, y2) <= 0 or min(x1, x2) >= width or min(y1, y2) >= height:
            return f"{where} lies outside the {width}×{height} picture of {source.name}."
        if max(x1, y1, x2, y2) <= 1:
            return f"{where} is not in pixels. The picture of {source.name} is {width}×{height}."
    return None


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
