"""The signs model, as the rest of the program knows it."""

from pipeline.analyzers.signs.events import SignEvent
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options
from pipeline.sources.base import SourceInfo

VOCABULARY: Option[str | None] = Option(
    "--signs", None, "A vocabulary's name, or a file from `teach`.", "FILE", needs="signs"
)


def _refusal(source: SourceInfo, options: Options) -> str | None:
    if source.photos:
        return (
            f"the signs model needs movement, and {source.name} is taken as unrelated photos.\n"
            "If they are the frames of one shot, add --fps N."
        )
    return None


SIGNS = ModelSpec(
    name="signs",
    title="Signs",
    about="Reads a small vocabulary of single signs and gestures, and learns yours. It is no interpreter.",
    color="#c39bff",
    analyzer="pipeline.analyzers.signs.analyzer:SignsAnalyzer",
    panel="app.features.signs.panel:SignsPanel",
    layer="app.features.signs.layer:SignsLayer",
    options=(VOCABULARY,),
    events=(SignEvent,),
    uses=("gesturer",),
    refusal=_refusal,
)
