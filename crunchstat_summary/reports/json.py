"""The JSON report, and its schema."""

from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any

import msgspec

from ..model.advice import Finding, Recommendation, Trial
from ..model.comparison import Comparison, LikeForLike, StepChange
from ..model.container import Container
from ..model.figure import figures
from ..model.results import FORMAT_VERSION, Results
from ..model.run import Run, RunStep
from ..model.waste import Waste, WasteReport
from ..model.workflow import PathStage, Queue, Sample, Step, Workflow

_OPTIONAL_KEYS = ("workflows", "comparison", "cluster", "rates", "waste")
_CONTAINERS_AT_A_TIME = 200
_figures_of = attrgetter(*figures(Container))
DESCRIBED = (
    Container,
    Step,
    Recommendation,
    Trial,
    Workflow,
    Queue,
    Sample,
    Run,
    RunStep,
    PathStage,
    Finding,
    Comparison,
    StepChange,
    LikeForLike,
    Waste,
    WasteReport,
)


def pieces(results: Results) -> Iterator[str]:
    """The report in pieces. Keys that only some reports have are left out when empty."""
    parts = {key.name: vars(results)[key.name] for key in fields(Results)}
    containers = parts.pop("containers")
    yield f'{{\n "format_version": {FORMAT_VERSION},\n "containers": ['
    for start in range(0, len(containers), _CONTAINERS_AT_A_TIME):
        some = map(_saved_figures, containers[start : start + _CONTAINERS_AT_A_TIME])
        # Two lists around them give them their indentation, and are cut off again.
        yield "," * bool(start) + _formatted([list(some)]).removeprefix("[\n [").removesuffix(
            "\n ]\n]"
        )
    present = {key: part for key, part in parts.items() if part or key not in _OPTIONAL_KEYS}
    yield "\n ]," + _formatted(present).removeprefix("{") + "\n"


def _saved_figures(container: Container) -> dict[str, Any]:
    return dict(zip(figures(Container), _figures_of(container), strict=True))


def _formatted(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=1).decode()


def render(results: Results) -> str:
    """The report as JSON text."""
    return "".join(pieces(results))


def as_dict(results: Results) -> dict[str, Any]:
    """The report as the plain values that its JSON holds."""
    return msgspec.json.decode(render(results), type=dict[str, Any])


def schema() -> dict[str, Any]:
    """The JSON Schema of a saved report."""
    result = msgspec.json.schema(Results, schema_hook=lambda kind: {"type": "null"})
    definitions = result["$defs"]
    for unsaved in ("traces", "files", "retry"):
        del definitions["Container"]["properties"][unsaved]
    del definitions["StepFiles"], definitions["InputFile"]
    for kind in DESCRIBED:
        for key, definition in figures(kind).items():
            described = definitions[kind.__name__]["properties"][key]
            described.pop("default", None)
            described |= {"title": definition.label, "description": definition.meaning}
        definitions[kind.__name__]["required"] = list(figures(kind))
    definitions["Results"]["properties"]["format_version"] = {"const": FORMAT_VERSION}
    definitions["Results"]["required"].append("format_version")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **result}
