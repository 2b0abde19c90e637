"""The people model, as the rest of the program knows it."""

from pipeline.analyzers.people.events import PeopleEvent
from pipeline.model.spec import ModelSpec
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


def _refusal(source: SourceInfo, options: Options) -> str | None:
    if source.has_color:
        return None
    return f"the people model needs colour or grey pictures, and {source.name} has only depth."


PEOPLE = ModelSpec(
    name="people",
    title="People",
    about="Follows the bodies, faces and hands of up to six people, and names each hand's pose.",
    color="#ff7eb6",
    analyzer="pipeline.analyzers.people.analyzer:PeopleAnalyzer",
    panel="app.features.people.panel:PeoplePanel",
    layer="app.features.people.layer:PeopleLayer",
    events=(PeopleEvent,),
    classes={"body": 9},
    refusal=_refusal,
)
