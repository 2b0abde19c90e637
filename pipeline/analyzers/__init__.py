"""The analyzers by name. Each is imported when it is first wanted."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.analyzers.base import Analyzer

ANALYZERS = {
    "face": "pipeline.analyzers.face:FaceAnalyzer",
    "gesturer": "pipeline.analyzers.gesturer:GesturerAnalyzer",
    "signs": "pipeline.analyzers.signs:SignsAnalyzer",
    "vehicles": "pipeline.analyzers.vehicles:VehiclesAnalyzer",
}


def analyzer_class(name: str) -> "type[Analyzer]":
    found: type[Analyzer] = resolve_name(ANALYZERS[name])
    return found
