"""Made-up Arvados logs and records for the tests and benchmarks. Same input, same bytes.

align = Attempt("align", seconds=3600, vcpus=8, cpu=phases(1, 6, 2), memory=ramp(0, GiB))
write_collection(folder, align)
write_log(folder / "stats.txt.gz", align)

killed = align.but(name="call", ending="out_of_memory")
root = workflow(*scatter(align, 3), Step(killed, resubmitted_as=Step(killed.retry(ram=8 * GiB))))
write_workflow(folder, root)  # a folder of log collections
write_cluster(folder, root)  # for the stand-in cluster, where it is the request `root.uuid`
"""

from .attempt import START, Attempt, made_up_uuid
from .crunch_v1 import job_lines
from .instances import INSTANCE_TYPES, GiB, InstanceType, MiB, cluster_config
from .lifecycle import FAKE_SECRET, FAKE_TOKEN
from .logs import (
    client_lines,
    files,
    interleaved_lines,
    lines,
    write_collection,
    write_lines,
    write_log,
)
from .profiles import phases, ramp
from .records import container_record
from .samples import genomics_workflow
from .steps import Step, scatter, workflow, write_cluster, write_workflow

__all__ = [
    "FAKE_SECRET",
    "FAKE_TOKEN",
    "INSTANCE_TYPES",
    "START",
    "Attempt",
    "GiB",
    "InstanceType",
    "MiB",
    "Step",
    "client_lines",
    "cluster_config",
    "container_record",
    "files",
    "genomics_workflow",
    "interleaved_lines",
    "job_lines",
    "lines",
    "made_up_uuid",
    "phases",
    "ramp",
    "scatter",
    "workflow",
    "write_cluster",
    "write_collection",
    "write_lines",
    "write_log",
    "write_workflow",
]
