"""Which models must run for the wanted ones to, and in what order."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from pipeline.errors import KinesightError
from pipeline.model import registry
from pipeline.model.spec import ModelSpec
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


def with_required(wanted: Iterable[ModelSpec], source: SourceInfo, options: Options) -> list[ModelSpec]:
    """The wanted models and all that they require, each after the models whose results it takes."""
    found = {spec.name: spec for spec in wanted}
    unvisited, inputs = list(found.values()), {}
    while unvisited:
        spec = unvisited.pop(0)
        required = spec.requires(source, options)
        inputs[spec.name] = (*required, *spec.uses)
        for name in required:
            if name not in found:
                if name not in registry.specs():
                    raise KinesightError(f"the {spec.name} model requires {name}, which is not a model.")
                found[name] = registry.specs()[name]
                unvisited.append(found[name])
    graph = {name: [other for other in others if other in found] for name, others in inputs.items()}
    try:
        return [found[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        raise KinesightError(f"these models wait for one another: {' → '.join(error.args[1])}.") from None


def refusal(spec: ModelSpec, source: SourceInfo, options: Options) -> str | None:
    """Why the source cannot feed this model, or one that it requires."""
    needed = reversed(with_required([spec], source, options))
    return next(filter(None, (each.refusal(source, options) for each in needed)), None)
