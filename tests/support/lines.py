"""Made-up lines whose figures can be worked out in the head, and ways to read them."""

import io
from datetime import timedelta

import crunchstat_summary as cs
from testdata.generator import START, GiB

# What depends on how a log was stored, and not on what it says.
_OF_STORAGE = ("name", "step", "location", "log_bytes", "run", "workflow", "warnings")


def at(seconds, message, start=START):
    return f"{start + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S.%f}000Z {message}\n"


def steady(seconds=60, *, after=0, cores=1, rss=GiB, step=10, start=START):
    """A `mem` and a `cpu` line for every round."""
    lines = []
    for second in range(0, seconds + 1, step):
        cpu = f"cpu {second * cores:.4f} user 0.0000 sys 16.00 cpus"
        if second:
            cpu += f" -- interval {step:.4f} seconds {step * cores:.4f} user 0.0000 sys"
        memory = f"mem 4096 cache 0 swap 0 pgmajfault {rss} rss"
        lines += [at(after + second, message, start) for message in (memory, cpu)]
    return lines


def counter(category, names, *totals, after=0, from_mount=False):
    """A line every ten seconds, with each total in the second field and 0 in the first."""
    lines, (first, second) = [], names.split()
    for number, (earlier, total) in enumerate(zip((0, *totals), totals, strict=False)):
        message = f"{'crunchstat: ' * from_mount}{category} 0 {first} {total} {second}"
        if number or from_mount:
            message += f" -- interval 10.0000 seconds 0 {first} {total - earlier} {second}"
        lines.append(at(after + 10 * number, message))
    return lines


def undated(lines, prefix=""):
    return [prefix + line.partition(" ")[2].removeprefix("crunchstat: ") for line in lines]


def read(content, **options):
    """The one container in some bytes, text or lines."""
    data = content if isinstance(content, bytes) else "".join(content).encode()
    (container,) = cs.summarize(io.BytesIO(data), **options).containers
    return container


def figures(*sources, **options):
    """All that the JSON report says of each container, but for where it was stored."""
    sources = [io.BytesIO(source) if isinstance(source, bytes) else source for source in sources]
    return [
        {key: value for key, value in container.items() if key not in _OF_STORAGE}
        for container in cs.summarize(*sources, **options).to_dict()["containers"]
    ]
