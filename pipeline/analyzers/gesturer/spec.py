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
    if not source.photos:
        return None
    return (
        f"the gesturer model needs movement, and {source.name} is taken as unrelated photos.\n"
        "If they are the frames of one shot, add --fps N."
    )


GESTURER = ModelSpec(
    name="gesturer",
    title="Gesturer",
    about="Finds the one person who is gesturing, among others who stand or walk.",
    color="#ff9f5a",
    analyzer="pipeline.analyzers.gesturer.analyzer:GesturerAnalyzer",
    panel="app.features.gesturer.panel:GesturerPanel",
    layer="app.features.gesturer.layer:GesturerLayer",
    options=(GESTURER_WEIGHTS,),
    events=(GesturerEvent,),
    classes={"gesturer": 5},
    requires=lambda source, options: () if source.has_depth else ("people",),
    uses=("people",),
    refusal=_refusal,
)
