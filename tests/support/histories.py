"""Runs of a made-up workflow, to save, compare and pool."""

from datetime import timedelta

import crunchstat_summary as cs
from testdata.generator import START, GiB, scatter, workflow, write_workflow
from tests.support.runs import LEAN, PRICES

OVERSIZED = LEAN.but(vcpus=8, ram=24 * GiB, setup=0)
HOURLY_PRICE = OVERSIZED.node.price


def write_run(folder, day=0, runner="germline", **steps):
    """Each keyword is a step: how many containers, or a dict of that `count` and its changes."""
    children = []
    for name, changes in (steps or {"align": 3, "sort": 1}).items():
        changes = {"count": changes} if isinstance(changes, int) else dict(changes)
        count = changes.pop("count", 1)
        attempt = OVERSIZED.but(name=name, start=START + timedelta(days=day), **changes)
        children += scatter(attempt, count)
    return write_workflow(folder, workflow(*children, name=runner))


def save(path, *sources, **options):
    report = cs.summarize(*sources, **{"instance_types": PRICES} | options)
    path.write_text(report.render("json"), encoding="utf-8")
    return path
