"""The samples that are committed in `testdata/`."""

from __future__ import annotations

import shutil
from datetime import timedelta
from pathlib import Path

from .attempt import START, Attempt
from .instances import GiB, MiB, cluster_config
from .logs import json_text, write_collection, write_files
from .nextflow import rna_pipeline, trace_text
from .profiles import phases, ramp
from .steps import Step, workflow, write_workflow

SAMPLE_START = START + timedelta(microseconds=318_204)

CONTAINER = Attempt(
    name="container",
    start=SAMPLE_START,
    vcpus=8,
    ram=24 * GiB,
    tmp=40 * GiB,
    cpu=phases(0.6, 1.6, 1.8, 1.7, 1.8, 1.7, 0.9),
    memory=ramp(40 * MiB, 1.4 * GiB, 1.7 * GiB, 1.8 * GiB, 1.8 * GiB, 1.1 * GiB),
    page_cache=ramp(0, 600 * MiB, 900 * MiB),
    disk=ramp(0, 1.5 * GiB, 3 * GiB, 2 * GiB),
    disk_read=phases(0, 1e6, 9e6),
    disk_write=phases(5e6, 5e6, 1e6),
    network_rx=phases(4e5, 2e3, 2e3, 2e3),
    network_tx=1500,
    keep_read=phases(30e6, 12e6, 12e6, 0),
    keep_thrash=1.1,
    noise=0.06,
)

# A sample a minute and few FUSE operations keep hours of logs small.
_GENOMICS = Attempt(
    start=SAMPLE_START,
    interval=60,
    setup=45,
    upload=20,
    wait=150,
    noise=0.05,
    fuse_ops=("read",),
    hoststat=False,
    interface=None,
    cgroup=2,
    keep_thrash=1.1,
)


def _after(*attempts: Attempt) -> Attempt:
    """A step that is queued when the last of these ends."""
    end = max(attempt.finished_at for attempt in attempts)
    return _GENOMICS.but(start=end + timedelta(seconds=_GENOMICS.wait + 4))


def _align(number: int, minutes: int, peak: float) -> Attempt:
    wait = 110 + 35 * number
    return _GENOMICS.but(
        name="align" if number == 1 else f"align_{number}",
        host=f"compute{number}",
        start=SAMPLE_START + timedelta(seconds=wait),
        wait=wait,
        seconds=minutes * 60 + 7 * number,
        vcpus=8,
        ram=24 * GiB,
        tmp=10 * GiB,
        outdir=4 * GiB,
        cpu=phases(0.7, 1.7, 1.8, 1.8, 1.7, 1.8, 1.8, 1.1),
        memory=ramp(0.1 * GiB, *(share * peak * GiB for share in (0.8, 0.9, 1, 0.97, 1, 0.6))),
        page_cache=ramp(0, 2 * GiB, 3 * GiB),
        disk=ramp(0, 3 * GiB, 6 * GiB, 9 * GiB, 7 * GiB),
        disk_write=phases(3e6, 3e6, 3e6, 5e5),
        disk_read=phases(0, 0, 2e5, 4e6),
        keep_read=phases(9e6, 4e6, 4e6, 4e6, 0),
    )


def genomics_workflow() -> Step:
    """An oversized scatter, a sort whose need the page cache hides, a kill, a preemption, and a
    full Java heap that fails the run."""
    shards = [(62, 1.7), (71, 1.8), (58, 1.6), (66, 1.75), (75, 1.85)]
    aligns = [_align(number, *shard) for number, shard in enumerate(shards, 1)]
    sort = _after(*aligns).but(
        name="sort",
        host="compute7",
        seconds=44 * 60 + 12,
        vcpus=4,
        ram=24 * GiB,
        tmp=40 * GiB,
        outdir=20 * GiB,
        cpu=phases(2.6, 3.5, 3.5, 3.4, 3.5, 2.4),
        command=("samtools", "sort", "--threads", "4", "-m", "768M"),
        memory=ramp(0.2 * GiB, *[3.2 * GiB] * 20, GiB),
        page_cache=ramp(0, 24 * GiB, *[24 * GiB] * 3),
        disk=ramp(0, 18 * GiB, 36 * GiB, 46 * GiB, 19 * GiB),
        disk_write=phases(28e6, 28e6, 20e6, 9e6),
        disk_read=phases(0, 0, 24e6, 32e6),
        keep_read=phases(19e6, 19e6, 0, 0),
    )
    metrics = _after(sort).but(
        name="collect-metrics",
        host="compute6",
        command=("java", "-Xmx4g", "-jar", "picard.jar", "CollectWgsMetrics"),
        seconds=31 * 60 + 9,
        exit_code=1,
        last_words=(
            'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space',
            "\tat htsjdk.samtools.util.SamLocusIterator.accumulate(SamLocusIterator.java:124)",
        ),
        upload=2,
        ram=6 * GiB,
        cpu=phases(1.1, 1.2, 1.9),
        memory=ramp(0.3 * GiB, 3.4 * GiB, 4.3 * GiB),
        keep_read=3e5,
    )
    killed = _after(sort).but(
        name="call-variants",
        host="compute8",
        seconds=38 * 60 + 41,
        ending="out_of_memory",
        upload=2,
        vcpus=4,
        ram=12 * GiB,
        tmp=4 * GiB,
        cpu=phases(1.8, 3.4, 3.5, 3.5),
        memory=ramp(0.3 * GiB, 6 * GiB, 9 * GiB, 11.3 * GiB),
        disk=ramp(0, 1.5 * GiB),
        disk_write=7e5,
        keep_read=4e6,
    )
    doubled = killed.retry(
        host="compute9",
        seconds=96 * 60 + 5,
        upload=20,
        ram=24 * GiB,
        cpu=phases(2.6, 3.5, 3.5, 3.4, 3.5, 3.5, 2.2),
        memory=ramp(0.3 * GiB, 8 * GiB, 11.8 * GiB, 16 * GiB, 17 * GiB, 12 * GiB),
        disk=ramp(0, 3.5 * GiB),
    )
    preempted = _after(doubled).but(
        name="annotate",
        host="compute10",
        seconds=27 * 60 + 33,
        ending="preempted",
        upload=2,
        preemptible=True,
        spot_prices=((-1800, 0.139), (900, 0.151)),
        vcpus=8,
        ram=12 * GiB,
        tmp=2 * GiB,
        cpu=phases(4, 6.9, 7, 7),
        memory=ramp(0.2 * GiB, 7 * GiB, 8.4 * GiB),
        disk=ramp(0, GiB),
        disk_write=6e5,
        keep_read=phases(14e6, 2e6, 2e6),
    )
    annotated = preempted.retry(
        host="compute11",
        seconds=52 * 60 + 18,
        wait=420,
        upload=20,
        spot_prices=((-600, 0.142),),
        cpu=phases(4, 6.9, 7, 7, 6.9, 7, 7, 3),
        memory=ramp(0.2 * GiB, 7 * GiB, 8.4 * GiB, 8.8 * GiB, 8.6 * GiB),
        disk=ramp(0, 2 * GiB),
        keep_read=phases(14e6, 2e6, 2e6, 2e6, 2e6, 2e6),
    )
    return workflow(
        *aligns,
        sort,
        metrics,
        Step(killed, resubmitted_as=Step(doubled)),
        Step([preempted, annotated]),
        name="germline-variants",
        host="compute0",
        cgroup=2,
        exit_code=1,
        last_words=("ERROR [container collect-metrics] failed", "Final process status is failure"),
        interval=300,
        noise=0.05,
        network_rx=2500,
        network_tx=900,
        fuse_ops=(),
        hoststat=False,
    )


def write_samples(folder: Path) -> None:
    for name in ("container", "workflow"):
        if (folder / name).exists():
            shutil.rmtree(folder / name)
    write_collection(folder / "container", CONTAINER)
    write_workflow(folder / "workflow", genomics_workflow())
    write_files(folder, {"instance-types.json": json_text(cluster_config())})
    write_files(folder, {"nextflow-trace.txt": trace_text(list(rna_pipeline()))})
