"""A made-up whole-genome run, in which every part of a report has something to say."""

from datetime import timedelta

from testdata.generator import START, GiB, MiB, Step, ramp, workflow

from .cohorts import file
from .runs import LEAN

HOUR = 3600
_USUAL = LEAN.but(interval=600, mount=False)
_HEAP_IS_FULL = ('Exception in thread "main" java.lang.OutOfMemoryError: Java heap space',)


def _streaming(vcpus, mebibytes, hours):
    """A step whose page cache fills its RAM, and so hides what it needs."""
    ram = mebibytes * MiB
    fields = {"memory": ramp(GiB, ram), "cgroup": 2, "cpu": 0.9 * vcpus, "disk_read": 50 * MiB}
    return _USUAL.but(vcpus=vcpus, ram=ram, seconds=hours * HOUR, **fields)


STEPS = {
    "align": _streaming(16, 30000, 6),
    "sort": _streaming(4, 20000, 2),
    "mark": _USUAL.but(
        ram=20000 * MiB, memory=17 * GiB, seconds=3 * HOUR, command=("java", "-Xmx8G", "mark")
    ),
    "call": _USUAL.but(ram=3500 * MiB, memory=2.5 * GiB, seconds=4 * HOUR, preemptible=True),
    "gather": _USUAL.but(vcpus=8, cpu=1.1, seconds=HOUR),
    "index": _USUAL.but(vcpus=4, cpu=0.9, seconds=120, interval=10),
    **{name: _USUAL.but(seconds=1800) for name in ("filter", "annotate", "count")},
}
_FAILURES = {
    ("S03", "align"): {"exit_code": 1, "last_words": ("S03_2.fq.gz: unexpected end of file",)},
    ("S07", "mark"): {"exit_code": 1, "last_words": ("Reading", *_HEAP_IS_FULL, "Exiting")},
    ("S08", "call"): {"ending": "out_of_memory", "memory": ramp(GiB, 4 * GiB)},
}


def genomes_run(samples=8):
    """Each sample goes through all the steps, but for three that fail, each in its own way."""
    steps = []
    for number in range(1, samples + 1):
        sample, start = f"S{number:02}", START
        given = file(f"{sample}.fq.gz", size=(20 + number) * GiB)
        for name, usual in STEPS.items():
            label = f"{name}_{number}" if number > 1 else name
            failure = _FAILURES.get((sample, name), {})
            attempt = usual.but(name=label, start=start + timedelta(minutes=number), **failure)
            inputs, given = {"sample": sample, "in": given}, file("out.dat", label)
            properties = {"cwl_input": inputs, "cwl_output": {"out": given}}
            steps.append(Step(attempt, properties=properties))
            start = attempt.finished_at + timedelta(seconds=2)
            if failure:
                break
    return workflow(*steps, name="genomes.cwl", interval=600, fuse_ops=(), hoststat=False)
