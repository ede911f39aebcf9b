import copy
import gzip
import io
import json
import re
from datetime import datetime
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, FAKE_TOKEN
from tests.support.runs import FORMAT_1, PRICES, REPORT_FORMATS

TEXT = FORMAT_1.read_text()
WHOLE = json.loads(TEXT)
LONE = cs.summarize(
    io.BytesIO(json.dumps(WHOLE | {"containers": WHOLE["containers"][:1]}).encode()), vcpus=1
).to_dict()
REMOVED = object()
# Mostly values that pass for a figure, since the others never get as far as a report.
ODD_VALUES = {
    int: [0, 0, 1, 10**6, 2**53, 2**63, 10**29, 10**59, REMOVED],
    float: [0.0, 0.0, 5e-324, 1e-9, 1e12, 1e19, 1e59, REMOVED],
    bool: [True, False],
    str: ["", "\n", "align", "running", REMOVED],
    datetime: ["1970-01-01T00:00:00Z", "2199-12-31T23:59:59Z", "2026-03-03T08:00:00"],
    list: [[], REMOVED],
    dict: [{}, REMOVED],
}
WILD_VALUES = [None, None, None, [], [{}], "text", 1.5, -1, 10**400, 1e308, float("nan")]


def changed(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1).encode()


def with_cost(cost):
    return re.sub(r'"cost": [\d.]+', f'"cost": {cost}', TEXT, count=1).encode()


REFUSALS = {
    "newer": (changed('"format_version": 1', '"format_version": 2'), "format 2.*upgrade"),
    "empty": (b"", "it is empty"),
    "cut": (TEXT[: len(TEXT) // 2].encode(), "damaged report.*truncated"),
    "cut gzip": (gzip.compress(TEXT.encode())[:2000], "cut|ends|truncated"),
    "twice": (2 * TEXT.encode(), "damaged report.*trailing"),
    "wrong type": (with_cost('"a lot"'), r"damaged report.*containers\[0\].cost"),
    "nan": (with_cost("NaN"), "damaged report"),
    "negative": (with_cost(-1), "cost is out of range"),
    "huge": (with_cost(1e300), "cost is out of range"),
    "endless": (with_cost("9" * 10_000), "damaged report"),
    "time": (changed("2026-03", "9999-12"), "not a plausible time"),
    "timeline": (changed('"at": "2026', '"at": "2027'), "timeline is out of order"),
    "long name": (changed('"align"', f'"{"a" * 10**6}"'), "name is over 32,768 characters"),
    "token": (changed('"succeeded"', f'"{FAKE_TOKEN}"'), r"damaged report.*\[redacted\]"),
    "deep": (b'{"format_version": 1, "a": ' + b"[" * 10**6, "nested too deeply"),
    "no containers": (json.dumps(WHOLE | {"containers": []}).encode(), "no containers"),
    "a price list": (PRICES.read_bytes(), "neither a saved report nor a log"),
    "a list": (b"[1, 2]", "neither a saved report nor a log"),
    "another tool's": (b'{"format_version": "1.2"}', "neither a saved report nor a log"),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_a_bad_report_gets_one_line(kind, tmp_path, command):
    data, cause = REFUSALS[kind]
    (tmp_path / "bad.json").write_bytes(data)
    status, out, err = command(tmp_path / "bad.json")
    assert (status, out) == (1, "")
    assert re.fullmatch(rf"crunchstat-summary: \S+bad.json: .*({cause}).*\n", err)


def is_time(value):
    return isinstance(value, str) and value.startswith("2026-")


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def mutants_of(report):
    """Each key is as likely as another, however often it occurs."""
    by_key = {}
    for path in paths(report):
        key = tuple(part for part in path if isinstance(part, str))
        by_key.setdefault(key[:2] if "metrics" in key else key, []).append(path)

    def mutated(random):
        mutant = copy.deepcopy(report)
        chosen = [random.choice(some) for some in random.sample([*by_key.values()], 6)]
        for *above, key in sorted(chosen, reverse=True):
            holder = reduce(getitem, above, mutant)
            kind = datetime if is_time(holder[key]) else type(holder[key])
            is_wild = kind not in ODD_VALUES or random.random() < 0.1
            holder[key] = random.choice(WILD_VALUES if is_wild else ODD_VALUES[kind])
            if holder[key] is REMOVED:
                del holder[key]
        return json.dumps(mutant).encode()

    return st.randoms(use_true_random=True).map(mutated)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    mutants_of(WHOLE) | mutants_of(LONE), st.sampled_from([{}, {"vcpus": 2, "baseline": FORMAT_1}])
)
def test_a_mutated_report_is_refused_in_one_line_or_renders_in_every_format(data, options):
    try:
        report = cs.summarize(io.BytesIO(data), **options)
    except cs.SourceError as error:
        refusal = str(error)
    else:
        refusal = None
        for format in REPORT_FORMATS:
            report.render(format)
        assert report.to_dict()["containers"]
    assert refusal is None or re.fullmatch(r"log: .+", refusal)


def test_an_absurd_run_time_can_be_totalled_anew():
    data = re.sub(r'"run_seconds": [\d.]+', '"run_seconds": 1e19', TEXT, count=1).encode()
    workflow = cs.summarize(io.BytesIO(data), vcpus=1).workflow
    assert workflow.wall_seconds == WHOLE["workflow"]["wall_seconds"]


def with_hostile_text(value, key=None):
    hostile = f"=cmd|<script>alert(1)</script>[a](//b)\x1b[2J\u202e\ndn: c {FAKE_TOKEN}"
    if isinstance(value, dict):
        is_keyed_by_text = key in ("metrics", "outcomes")
        items = {name: with_hostile_text(item, name) for name, item in value.items()}
        return items | {hostile: next(iter(items.values()))} if is_keyed_by_text else items
    if isinstance(value, list):
        return [with_hostile_text(item) for item in value]
    is_fixed = key in ("outcome", "code", "severity", "group", "status", "origin") or is_time(value)
    return f"{hostile} {value}" if isinstance(value, str) and not is_fixed else value


@pytest.mark.parametrize("report", [WHOLE, LONE], ids=["workflow", "container"])
@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_hostile_text_stays_text(report, format, tmp_path, command):
    (tmp_path / "hostile.json").write_text(json.dumps(with_hostile_text(report)))
    status, out, err = command(tmp_path / "hostile.json", "--format", format, "--all")
    assert status == 0
    assert "cmd" in out
    for forbidden in (FAKE_SECRET, "\x1b", "\u202e", "\ndn: c "):
        assert forbidden not in out + err
    markup = {
        "html": "<script>alert",
        "markdown": r"<script|(?<!\\)\[a\]",
        "csv": r'(?m)(^|,)"?=',
        "cwl": r"(?m)^[^#\n]*cmd",
    }
    assert format not in markup or not re.search(markup[format], out)
