"""What a task's `.command.run` shows: its name, its request and its environment."""

import re
from contextlib import suppress
from typing import NamedTuple

from ...units import MIB, parse_size

_NAME = re.compile(r"^(?:### name: |# NEXTFLOW TASK: )(.+)", re.MULTILINE)
_DIRECTIVE = re.compile(r"^#(SBATCH|BSUB|PBS|\$) (.*)", re.MULTILINE)
_ENGINE_LINE = re.compile(r"\b(?:docker|podman) run .*|\b(?:singularity|apptainer) (?:exec|run) .*")
_EXPORT = re.compile(r"""^\s*export (?!NXF_)(\w+)=["']?([^$\n]*?)["']?$""", re.MULTILINE)
_SIZE = r"(\d{1,15}(?:\.\d{1,6})? ?[KMGTkmgt]?[Bb]?)\b"
_COUNT = r"(\d{1,5})\b"
_CLOCK = r"((?:\d{1,4}-)?\d{1,9}(?::\d\d?){0,2})\b"
_SHARES_OF_A_CORE = 1024
# LSF's bare numbers are in the site's unit. Outside of this range, that is hardly MB.
_LSF_MEGABYTES = range(500, 10**6)


class Request(NamedTuple):
    """What a task asked for, as far as its wrapper tells."""

    cpus: int | None = None
    memory: int | None = None
    time_limit: float | None = None


def task_name_in(wrapper: str) -> str | None:
    """The name of the task that it runs."""
    found = _NAME.search(wrapper)
    return found[1] if found else None


def environment_in(wrapper: str) -> dict[str, str]:
    """The variables that it sets to fixed values."""
    return dict(_EXPORT.findall(wrapper))


def request_in(wrapper: str) -> Request:
    """From the scheduler's header, or else from the container's command line."""
    directives = _DIRECTIVE.findall(wrapper)
    if directives:
        header = "".join(f" {options}" for _, options in directives)
        return _SCHEDULERS[directives[0][0]](header)
    line = _ENGINE_LINE.search(wrapper)
    return _of_container(line[0]) if line else Request()


def _of_slurm(header: str) -> Request:
    cpus = int(_last(rf" (?:-c ?|--cpus-per-task[ =]){_COUNT}", header) or 1)
    memory = _bytes(_last(rf" --mem[ =]{_SIZE}", header), MIB)
    for_each = _bytes(_last(rf" --mem-per-cpu[ =]{_SIZE}", header), MIB)
    clock = _last(rf" (?:-t ?|--time[ =]){_CLOCK}", header) or ""
    days, _, rest = clock.rpartition("-")
    # Without days, it ends in seconds unless it is a lone number; with them, it begins with hours.
    last_unit = 3600 // 60 ** rest.count(":") if days else 1 if ":" in rest else 60
    seconds = int(days or 0) * 86400 + (_seconds(rest, last_unit) or 0)
    return Request(cpus, memory or (for_each and for_each * cpus), seconds or None)


def _of_lsf(header: str) -> Request:
    amount = _last(rf"select\[mem>={_SIZE}", header) or ""
    is_unclear = amount.isdecimal() and int(amount) not in _LSF_MEGABYTES
    return Request(
        int(_last(rf" -n {_COUNT}", header) or 1),
        None if is_unclear else _bytes(amount, MIB),
        _seconds(_last(rf" -W {_CLOCK}", header), 60),
    )


def _of_sge(header: str) -> Request:
    return Request(
        int(_last(rf"(?: -pe \S+ |\bslots=){_COUNT}", header) or 1),
        _bytes(_last(rf"\bh_rss={_SIZE}", header)),
        _seconds(_last(rf"\bh_rt={_CLOCK}", header)),
    )


def _of_pbs(header: str) -> Request:
    return Request(
        int(_last(rf"\b(?:ncpus|ppn)={_COUNT}", header) or 1),
        _bytes(_last(rf"\bmem={_SIZE}", header)),
        _seconds(_last(rf"\bwalltime={_CLOCK}", header)),
    )


_SCHEDULERS = {"SBATCH": _of_slurm, "BSUB": _of_lsf, "$": _of_sge, "PBS": _of_pbs}


def _of_container(line: str) -> Request:
    shares = int(_last(r" --cpu-shares[ =](\d{1,9})\b", line) or 0)
    cpus = int(_last(rf" --cpus[ =]{_COUNT}", line) or 0) or shares // _SHARES_OF_A_CORE
    return Request(cpus or None, _bytes(_last(rf" --memory[ =]{_SIZE}", line)))


def _last(pattern: str, options: str) -> str | None:
    """An option's value. Of several, the last holds, as those of `clusterOptions` do."""
    values: list[str] = re.findall(pattern, options)
    return values[-1].strip() if values else None


def _bytes(size: str | None, bare_unit: int = 1) -> int | None:
    with suppress(ValueError):
        return (size and (int(size) * bare_unit if size.isdecimal() else parse_size(size))) or None
    return None


def _seconds(clock: str | None, last_unit: int = 1) -> float | None:
    parts = reversed(clock.rpartition("-")[2].split(":")) if clock else ()
    return sum(int(part) * last_unit * 60**place for place, part in enumerate(parts)) or None
