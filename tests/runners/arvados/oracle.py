"""The figures of an undamaged log, worked out one line at a time in the plainest way."""

from collections import defaultdict
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

LEVELS = ("cpus", "cache", "swap", "rss")
FROM_MOUNT = ("keep", "fuseop", "net:keep0", "blkio:0:0")


class Sample(NamedTuple):
    time: float
    values: dict
    interval: float | None
    deltas: dict


def pairs(words):
    found = {name: float(value) for value, name in zip(words[::2], words[1::2], strict=True)}
    for first, second in (("user", "sys"), ("tx", "rx")):
        if first in found:
            found[f"{first}+{second}"] = found[first] + found[second]
    return found


def samples_by_category(lines):
    samples = defaultdict(list)
    for line in lines:
        totals, _, change = line.replace("crunchstat: ", "").partition(" -- interval ")
        stamp, category, *words = totals.split()
        if words[0][0].isdigit():
            time = datetime.fromisoformat(stamp[:26] + "+00:00").timestamp()
            interval = float(change.split()[0]) if change else None
            samples[category].append(
                Sample(time, pairs(words), interval, pairs(change.split()[2:]))
            )
    return samples


def runs(category, samples):
    found = [[samples[0]]]
    for last, sample in pairwise(samples):
        if category == "mem":
            is_new = sample.values["pgmajfault"] < last.values["pgmajfault"]
        elif category.startswith(FROM_MOUNT):
            is_new = last.values != sample.values == sample.deltas
        else:
            is_new = sample.interval is None
        if is_new:
            found.append([])
        found[-1].append(sample)
    return found


def highest_rate(samples, name):
    timed = [sample for sample in samples if sample.interval and name in sample.deltas]
    counted = [sample for sample in timed if sample.interval >= 0.5] or timed
    return max((max(sample.deltas[name], 0) / sample.interval for sample in counted), default=None)


def metrics(lines):
    """{(category, name, "max" or "max_rate" or "total"): value}"""
    found = {}
    for category, samples in samples_by_category(lines).items():
        for name in {name for sample in samples for name in sample.values}:
            values = [sample.values[name] for sample in samples if name in sample.values]
            found[category, name, "max"] = max(values)
            found[category, name, "max_rate"] = highest_rate(samples, name)
            ends = (run[-1].values[name] for run in runs(category, samples))
            found[category, name, "total"] = None if name in LEVELS else sum(ends)
    return found


def mean_cores(lines):
    ends = [(run[0], run[-1]) for run in runs("cpu", samples_by_category(lines)["cpu"])]
    used = sum(last.values["user+sys"] - first.values["user+sys"] for first, last in ends)
    seconds = sum(last.time - first.time for first, last in ends)
    return used / seconds if seconds else None
