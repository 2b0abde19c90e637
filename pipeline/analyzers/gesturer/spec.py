"""The gesturer model, as the rest of the program knows it."""

from pathlib import Path

from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options
from pipeline.sources.base import SourceInfo

GESTURER_WEIGHTS: Option[Path | None] = Option(
    "--gesturer-weights", None, "A model from `train gesturer`.", "FILE", typed_as=Path
)


def _refusal(source: SourceInfo, options: Options) -> str | None:
    if source.has_depth:
        return None
    return (
        f"the gesturer model needs depth, and {source.name} has only colour or 8-bit grey.\n"
        "Add 16-bit depth with --depth FILE, or use a Kinect: kinesight kinect"
    )


GESTURER = ModelSpec(
    name="gesturer",
    title="Gesturer",
    about="Finds the one person who is gesturing, among others who stand or walk. Needs a depth sensor.",
    color="#ff9f5a",
    analyzer="pipeline.analyzers.gesturer.analyzer:GesturerAnalyzer",
    panel="app.features.gesturer.panel:GesturerPanel",
    layer="app.features.gesturer.layer:GesturerLayer",
    options=(GESTURER_WEIGHTS,),
    events=(GesturerEvent,),
    classes={"gesturer": 5},
    refusal=_refusal,
)
