"""The models that there are. Their order is that of their tabs, and of their events on one frame."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name

from pipeline.events import START_MODEL, STOP_MODEL, ActionEvent, Event
from pipeline.model.spec import ModelSpec

_SHIPPED = (
    "pipeline.analyzers.face.spec:FACE",
    "pipeline.analyzers.gesturer.spec:GESTURER",
    "pipeline.analyzers.signs.spec:SIGNS",
    "pipeline.analyzers.vehicles.spec:VEHICLES",
    "pipeline.analyzers.people.spec:PEOPLE",
)


@cache
def _specs() -> dict[str, ModelSpec]:
    return {spec.name: spec for spec in map(resolve_name, _SHIPPED)}


def specs() -> Mapping[str, ModelSpec]:
    return _specs()


def register(spec: ModelSpec) -> None:
    """Adds a model to the shipped ones. Do it before the command line or a window is built."""
    taken = {*specs(), *event_types(), *(o.flag for other in specs().values() for o in other.options)}
    names = {spec.name, *(kind.type_name() for kind in spec.events), *(o.flag for o in spec.options)}
    if clashes := sorted(names & taken):
        raise ValueError(f"the model {spec.name} uses names that are taken: {', '.join(clashes)}")
    _specs()[spec.name] = spec


def event_types() -> dict[str, type[Event]]:
    """Every kind of event, by its `type`."""
    kinds = {kind.type_name(): kind for spec in specs().values() for kind in spec.events}
    return {**kinds, ActionEvent.type_name(): ActionEvent}


def event_models() -> dict[str, ModelSpec]:
    """The model that gives each `type` of event."""
    return {kind.type_name(): spec for spec in specs().values() for kind in spec.events}


def model_started(event: ActionEvent) -> str | None:
    """The model that this action starts anew, if any."""
    if event.action == START_MODEL:
        return event.model
    return next((spec.name for spec in specs().values() if spec.start_action == event.action), None)


def model_stopped(event: ActionEvent) -> str | None:
    """The model whose results this action ends, if any."""
    if event.action == STOP_MODEL:
        return event.model
    return next((spec.name for spec in specs().values() if spec.stop_action == event.action), None)
