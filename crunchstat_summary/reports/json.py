"""The JSON report, and its schema."""

from dataclasses import fields
from typing import Any

import msgspec

from ..model.advice import Finding, Recommendation, Trial
from ..model.comparison import Comparison, StepChange
from ..model.container import Container
from ..model.figure import figures
from ..model.results import FORMAT_VERSION, Results
from ..model.workflow import PathStage, Queue, Run, Sample, Step, Workflow

_OPTIONAL_KEYS = ("workflows", "comparison", "cluster")
DESCRIBED = (
    Container,
    Step,
    Recommendation,
    Trial,
    Workflow,
    Queue,
    Sample,
    Run,
    PathStage,
    Finding,
    Comparison,
    StepChange,
)


def _document(results: Results) -> dict[str, Any]:
    """The report's keys in order. Those that only some reports have are left out when empty."""
    parts = {key.name: vars(results)[key.name] for key in fields(Results)}
    parts["containers"] = [
        {key: vars(one)[key] for key in figures(Container)} for one in results.containers
    ]
    present = {key: part for key, part in parts.items() if part or key not in _OPTIONAL_KEYS}
    return {"format_version": FORMAT_VERSION, **present}


def as_dict(results: Results) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(_document(results)), type=dict[str, Any])


def render(results: Results) -> str:
    return msgspec.json.format(msgspec.json.encode(_document(results)), indent=1).decode() + "\n"


def schema() -> dict[str, Any]:
    result = msgspec.json.schema(Results, schema_hook=lambda kind: {"type": "null"})
    definitions = result["$defs"]
    for unsaved in ("traces", "files"):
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
