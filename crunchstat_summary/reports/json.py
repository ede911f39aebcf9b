"""The JSON report, and its schema."""

from typing import Any

import msgspec

from ..model.advice import Finding, Recommendation
from ..model.comparison import Comparison, StepChange
from ..model.container import Container
from ..model.document import FORMAT_VERSION, Document
from ..model.figure import figures
from ..model.workflow import Queue, Step, Workflow
from ..summary import Summary

DESCRIBED = (Container, Step, Recommendation, Workflow, Queue, Finding, Comparison, StepChange)


def _document(summary: Summary) -> Document:
    return Document(
        format_version=FORMAT_VERSION,
        containers=summary.containers,
        steps=summary.steps,
        workflow=summary.workflow,
        queues=summary.queues,
        findings=summary.findings,
        workflows=summary.workflows,
        comparison=summary.comparison,
        cluster=summary.cluster,
    )


def as_dict(summary: Summary) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(_document(summary)), type=dict[str, Any])


def render(summary: Summary) -> str:
    return msgspec.json.format(msgspec.json.encode(_document(summary)), indent=1).decode() + "\n"


def schema() -> dict[str, Any]:
    result = msgspec.json.schema(Document)
    definitions = result["$defs"]
    for kind in DESCRIBED:
        for key, definition in figures(kind).items():
            described = definitions[kind.__name__]["properties"][key]
            described.pop("default", None)
            described |= {"title": definition.label, "description": definition.meaning}
        definitions[kind.__name__]["required"] = list(figures(kind))
    definitions["Document"]["properties"]["format_version"] = {"const": FORMAT_VERSION}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **result}
