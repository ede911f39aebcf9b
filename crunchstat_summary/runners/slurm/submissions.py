"""What a job was submitted with: its command line, and its script where that can still be read."""

import os
import pwd
import shlex
import stat
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ...engines.sbatch.options import directives_of, options_in
from ...engines.sbatch.rerun import repeatable_part
from ...model.machines import MemoryOption
from ...units import KIB
from ...untrusted import clean
from .jobs import Job

_LONGEST_SCRIPT = 256 * KIB


class Submission(NamedTuple):
    """A command line, the options that held by their long names, and the text that was run."""

    line: str
    options: Mapping[str, str]
    script_name: str | None  # as the command line has it
    command: tuple[str, ...]  # a shell with the script's text
    memory_options: tuple[MemoryOption, ...]
    repeatable: str | None  # for a task of an array, what a rerun keeps of the command line


def submission_of(job: Job) -> Submission:
    """The script may have changed since, so it tells the form of a request and never its size."""
    program, arguments = job.submit_line.partition(" ")[0], _arguments_of(job)
    options: dict[str, str] = {}
    name = None
    for option in options_in(arguments):
        if option.name == "wrap":  # all the rest may be its command
            return _submission(job, options, None, arguments[option.start :])
        if not option.name:
            name = option.value if program.endswith("sbatch") else None
            break
        options[option.name] = option.value
    if not job.submit_line and job.name.endswith((".sh", ".sbatch", ".slurm")):
        name = job.name  # a job without a name of its own is called after its script
    script = _script_at(os.path.join(job.folder, name), job) if name and job.folder else ""
    directives = {key: option.value for key, option in directives_of(script).items()}
    return _submission(job, directives | options, name and clean(name), script)


def _arguments_of(job: Job) -> str:
    """Slurm keeps no quotes. They are put back around the values that the record has too."""
    arguments = job.submit_line.partition(" ")[2]
    for value in (job.name, job.comment):
        if " " in value:
            arguments = arguments.replace(value, shlex.quote(value), 1)
    return arguments


def _submission(job: Job, options: Mapping[str, str], name: str | None, script: str) -> Submission:
    repeatable = repeatable_part(_arguments_of(job)) if "_" in job.id and job.submit_line else None
    if not script:
        return Submission(job.submit_line, options, name, (), (), repeatable)
    from ...diagnose.memory_options import memory_options

    command = ("bash", "-c", script)
    binding = memory_options(command, {}, job.ram_bytes)
    return Submission(job.submit_line, options, name, command, binding, repeatable)


def _script_at(path: str, job: Job) -> str:
    if is_file_of(job, path):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_LONGEST_SCRIPT)
            return text if text.startswith("#!") else ""
    return ""


def is_file_of(job: Job, path: str) -> bool:
    """Whether a plain file is there that the job's user owns, if this machine knows that user.

    A job may name any path, or link to it, and must not get another user's file into a report.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(status.st_mode) and _user_id(job.user) in (None, status.st_uid)


@cache
def _user_id(user: str) -> int | None:
    with suppress(KeyError, ValueError):
        return pwd.getpwnam(user).pw_uid
    return None
