import json

import jsonschema
import pytest

import crunchstat_summary as cs
from crunchstat_summary.reports.json import schema
from tests.support.runs import CONTAINER, FORMAT_1, PRICES, REPORT_FORMATS, ROOT, WORKFLOW

SCHEMA = ROOT / "docs" / "report.schema.json"


def leaves(value, path=()):
    """Every plain value with its type, and the length of every list, by path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        yield path, (list, len(value))
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, (type(value), value)


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(SCHEMA.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_a_report_of_format_1_opens_whole():
    """Keys may be added. If this fails, mend the code: users have kept such reports."""
    saved = dict(leaves(json.loads(FORMAT_1.read_text())))
    opened = dict(leaves(cs.summarize(FORMAT_1).to_dict()))
    assert {path: opened.get(path) for path in saved} == saved


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_a_report_of_format_1_renders(format):
    expected = "use --format cwl" if format in ("nextflow", "sbatch") else "m5.2xlarge"
    assert expected in " ".join(cs.summarize(FORMAT_1).render(format).replace("//", "").split())


def test_a_report_of_format_1_can_be_pooled_and_be_a_baseline():
    report = cs.summarize(FORMAT_1, WORKFLOW, baseline=FORMAT_1)
    added = cs.summarize(WORKFLOW).workflow
    assert report.comparison.total.containers.change == added.containers
    assert report.comparison.total.cost.change == pytest.approx(added.cost)


def test_the_published_schema_is_current(gold):
    gold(SCHEMA, json.dumps(schema(), indent=1) + "\n")


@pytest.mark.parametrize(
    ("sources", "options"),
    [
        ([CONTAINER / "crunchstat.txt"], {}),
        ([WORKFLOW, ROOT / "testdata" / "cases"], {"instance_types": PRICES, "baseline": WORKFLOW}),
        ([FORMAT_1], {}),
    ],
)
def test_reports_follow_the_schema(validator, sources, options):
    validator.validate(cs.summarize(*sources, **options).to_dict())


@pytest.mark.parametrize(
    "damage",
    [
        lambda report: report.update(format_version=2),
        lambda report: report.pop("queues"),
        lambda report: report["containers"][0].pop("cost"),
        lambda report: report["containers"][0].update(outcome="fine"),
        lambda report: report["steps"][0].update(cost="1"),
    ],
)
def test_the_schema_refuses_what_is_no_report(validator, damage):
    report = cs.summarize(FORMAT_1).to_dict()
    damage(report)
    assert not validator.is_valid(report)
