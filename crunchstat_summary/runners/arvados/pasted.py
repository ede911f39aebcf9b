"""What people paste when a step fails, taken apart into the files that it was merged from.

That is a view of Workbench's, selected by hand or joined with commas by its copy button; the
runner's text on a failed step; or `crunch-run.txt` under another name.
"""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from ...sources.text import as_utf8
from ...units import MIB
from ..values import instant, mapping, read_text, whole
from .statlog.grammar import MAX_SHAPE_BYTES, Kind, form_of, shape_of
from .statlog.lifecycle import event_of

MAX_PASTE_BYTES = 32 * MIB
MIXED_SAMPLES = (
    "its samples are mixed with the host's, so its use is unknown: read crunchstat.txt for that"
)

_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z"
_JOINT = re.compile(rf",(?={_TIME} |\s*\Z)")
_ENTRY = re.compile(rf"[\s>]*({_TIME})(?: (.*))?")
_RUNNER_ENTRY = re.compile(rf"({_TIME}) (crunch-run|stdout|stderr)(?: (.*))?$")
_RUNNER_HEADING = re.compile(r"\[container (.{1,300}?)\] \(\S{27}\) error log:")
# Two signs of a paste: a line of crunch-run's without a file's name before it, and joined lines.
_UNNAMED_LINE = re.compile(
    rb"(?:^|,)[\s>]*%b (?:crunch-run |Executing container|Container (?:exited with|using over)"
    rb"|Starting container|Maximum container memory)" % _TIME.encode(),
    re.MULTILINE,
)
_HINTS = (b"Z crunch-run ", b"Z Executing ", b"Z Container ", b"Z Starting c", b"Z Maximum c")
_JOINED_LINES = re.compile(rb",%b [^\n]*,%b " % (_TIME.encode(), _TIME.encode()))
# Lines of crunch-run and the stats writers that come while the command runs, and say nothing.
_CHATTER = re.compile(
    r"Waiting for container to finish|Attaching container|Total (?:CPU|disk|network) "
    r"|Maximum \S+ (?:memory|usage)|notice: |warning: Pid\(\)|copying \"|Saving |Instance price"
    r"|\d{4}-\d\d-\d\d [\d:]{8} arvados\."
)
_CPU = re.compile(r"cpu (\d+\.?\d*) .* sys (\d+\.?\d*) cpus(?: -- interval (\d+\.?\d*) seconds)?")
_FIRST_ROUNDS_BYTES = 2**14
_ROUND_SECONDS = 1  # in which one writer logs all its categories


class Paste(NamedTuple):
    """One container's part of a paste."""

    name: str | None
    files: dict[str, bytes]  # by the names that they have in a log collection
    is_mixed: bool = False  # its samples had to be left out


class _Entry(NamedTuple):
    stamp: str
    message: str

    @property
    def seconds(self) -> float:
        return at.timestamp() if (at := instant(self.stamp)) else 0


class _Beat(NamedTuple):
    """A `cpu` line."""

    at: float
    user_seconds: float
    cpus: float
    interval: float


def is_paste(start: bytes) -> bool:
    """Whether a file that starts with these bytes is one."""
    text = b"".join(as_utf8([start]))
    if b"error log:" in text and _RUNNER_HEADING.search(text.decode(errors="replace")):
        return True
    has_unnamed_line = any(hint in text for hint in _HINTS) and _UNNAMED_LINE.search(text)
    if has_unnamed_line or _JOINED_LINES.search(text[:_FIRST_ROUNDS_BYTES]):
        return True
    lines = text[:_FIRST_ROUNDS_BYTES].decode(errors="replace").splitlines()
    return _is_crowded(_beats(_entries(line for line in lines if " cpu " in line)))


def taken_apart(chunks: Iterable[bytes]) -> list[Paste]:
    """The logs that pasted text holds."""
    text = read_text(chunks, MAX_PASTE_BYTES).decode(errors="replace")
    text = _JOINT.sub("\n", text.replace("\N{NO-BREAK SPACE}", " "))
    lines = [line.rstrip() for line in text.splitlines()]
    return list(_of_runner(lines)) or [_of_view(lines)]


def _of_runner(lines: Sequence[str]) -> Iterator[Paste]:
    """A paste for each failed step that the runner quotes. Its lines name their files."""
    steps: list[tuple[str | None, dict[str, list[_Entry]]]] = [(None, defaultdict(list))]
    for line in lines:
        if heading := _RUNNER_HEADING.search(line):
            steps.append((heading[1], defaultdict(list)))
        elif found := _RUNNER_ENTRY.search(line):
            steps[-1][1][f"{found[2]}.txt"].append(_Entry(found[1], found[3] or ""))
    for name, files in steps:
        # In a view, crunch-run's first message starts with its name too.
        has_names = name or any(
            event_of(entry.message) for entry in files.get("crunch-run.txt", ())
        )
        if files and has_names:
            yield Paste(name, {file: _as_file(entries) for file, entries in files.items()})


def _of_view(lines: Sequence[str]) -> Paste:
    """A view has no file names, so each line is told by what it says."""
    events = [(event_of(entry.message), entry) for entry in _entries(lines)]
    started = next((entry.stamp for event, entry in events if event == "starting"), "")
    exited = next((entry.stamp for event, entry in events if event == "exited"), "9")
    files: dict[str, list[_Entry]] = defaultdict(list)
    for event, entry in events:
        if not event and _is_sample(entry):
            is_mounts = entry.message.startswith("crunchstat: ")
            files["arv-mount.txt" if is_mounts else "crunchstat.txt"].append(entry)
        elif event or not started[:19] <= entry.stamp[:19] <= exited[:19]:
            files["crunch-run.txt"].append(entry)
        elif not _CHATTER.match(entry.message):
            files["stderr.txt"].append(entry)
    if not any(event for event, _ in events):  # a view of the samples alone
        files.pop("stderr.txt", None)

    record = _record(lines)
    vcpus = whole(mapping(record.get("runtime_constraints")).get("vcpus"))
    samples = files.pop("crunchstat.txt", [])
    files["crunchstat.txt"] = own = _own_samples(samples, _Entry(started, "").seconds, vcpus)
    texts = {name: _as_file(some) for name, some in files.items() if some}
    texts |= {"container.json": json.dumps(record).encode()} if record else {}
    return Paste(None, texts, is_mixed=bool(samples and not own))


def _entries(lines: Iterable[str]) -> list[_Entry]:
    return [_Entry(*found.groups("")) for line in lines if (found := _ENTRY.fullmatch(line))]


def _is_sample(entry: _Entry) -> bool:
    shape = shape_of(f"{entry.stamp} {entry.message}".encode())[:MAX_SHAPE_BYTES]
    return form_of(shape).kind in (Kind.SAMPLE, Kind.DAMAGED)


def _record(lines: Sequence[str]) -> dict[str, object]:
    """The `container.json` with which the view of all logs opens, if it is there and whole."""
    text = "\n".join(line for line in lines if not _ENTRY.fullmatch(line))
    for start in re.finditer(r"^\{$", text, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            record: dict[str, object] = json.JSONDecoder().raw_decode(text, start.start())[0]
            if "runtime_constraints" in record:
                return record
    return {}


def _own_samples(samples: list[_Entry], started: float, vcpus: int | None) -> list[_Entry]:
    """The container's samples without the host's; none if the two can't be told apart."""
    beats = _beats(samples)
    is_early = bool(beats) and beats[0].at < started - _ROUND_SECONDS
    if not _is_crowded(beats) and not is_early:
        return samples
    # Under cgroup v2 a container's `cpus` is its request, and the two write at different times.
    ours = sorted(beat.at for beat in beats if beat.cpus == vcpus)
    hosts = sorted(beat.at for beat in beats if beat.cpus != vcpus)
    if not ours or not hosts or any(_is_near(at, hosts, 2 * _ROUND_SECONDS) for at in ours):
        return []
    return [sample for sample in samples if _is_near(sample.seconds, ours, _ROUND_SECONDS)]


def _beats(samples: Iterable[_Entry]) -> list[_Beat]:
    lines = ((sample, _CPU.match(sample.message)) for sample in samples)
    return [_Beat(entry.seconds, *map(float, found.groups("0"))) for entry, found in lines if found]


def _is_crowded(beats: Sequence[_Beat]) -> bool:
    """Whether `cpu` lines keep coming well before their own intervals are over."""
    pairs = (pair for pair in pairwise(beats) if pair[0] != pair[1])  # a doubled line is no other
    early = sum(0 <= beat.at - last.at < 0.6 * beat.interval for last, beat in pairs)
    return early > max(len(beats) // 4, 1)


def _is_near(time: float, times: Sequence[float], seconds: float) -> bool:
    return bisect_left(times, time - seconds) < bisect_left(times, time + seconds)


def _as_file(entries: Iterable[_Entry]) -> bytes:
    return "".join(f"{stamp} {message}\n" for stamp, message in entries).encode()
