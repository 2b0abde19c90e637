"""The signs model, as the rest of the program knows it."""

from pathlib import Path

from pipeline.analyzers.signs.events import SignEvent
from pipeline.model.spec import ModelSpec
from pipeline.options import Option, Options
from pipeline.sources.base import SourceInfo


def _vocabulary(typed: str) -> str:
    """A shipped one may be named in any letter case."""
    from pipeline.analyzers.signs.catalog import SHIPPED

    return typed.lower() if typed.lower() in SHIPPED and not Path(typed).is_file() else typed


VOCABULARY: Option[str | None] = Option(
    "--signs", None, "A vocabulary's name, or a file from `teach`.", "FILE", parse=_vocabulary, needs="signs"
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
    about="Reads a few single signs, gestures and hand poses, and learns yours. It is no interpreter.",
    color="#c39bff",
    analyzer="pipeline.analyzers.signs.analyzer:SignsAnalyzer",
    panel="app.features.signs.panel:SignsPanel",
    layer="app.features.signs.layer:SignsLayer",
    options=(VOCABULARY,),
    events=(SignEvent,),
    requires=lambda source, options: ("people",) if source.has_color else (),
    uses=("gesturer",),
    refusal=_refusal,
)
