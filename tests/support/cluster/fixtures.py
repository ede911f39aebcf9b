"""Fixtures that point the SDK in this process at a stand-in cluster, and at nothing else."""

import json
import os
from contextlib import ExitStack
from unittest import mock

import pytest

from testdata.generator import write_cluster

from .federation import move_to
from .server import Cluster, isolated_env


def use_settings(env):
    os.environ.clear()
    os.environ.update(env)
    import arvados.config  # only now: the SDK reads its settings on import

    arvados.config.initialize()


@pytest.fixture(autouse=True)
def no_settings(tmp_path_factory):
    env = isolated_env(tmp_path_factory.mktemp("home"))
    with mock.patch.dict(os.environ):
        use_settings(env)
        yield
        use_settings(env)


@pytest.fixture
def serve(tmp_path_factory):
    """Start a cluster with these workflows. `edit` may change the records of cluster.json, and
    `prefix` makes them those of another cluster in its federation."""

    def start(*roots, groups=(), edit=None, prefix=None, **options):
        folder = write_cluster(tmp_path_factory.mktemp("cluster"), *roots, groups=groups)
        if edit:
            records = json.loads((folder / "cluster.json").read_text())
            edit(records)
            (folder / "cluster.json").write_text(json.dumps(records))
        if prefix:
            move_to(prefix, folder)
        cluster = Cluster(folder, **options)
        use_settings(stack.enter_context(cluster))
        return cluster

    with ExitStack() as stack:
        yield start


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("crunchstat_summary.runners.arvados.cluster.faults.PATIENCE_SECONDS", 0.3)
