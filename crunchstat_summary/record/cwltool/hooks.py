"""All that touches cwltool: a tool class that announces its jobs, and the start of each program.

cwltool lets a caller supply the class, but has no hook between a finished command line and its
start. So `_job_popen` is wrapped, which leaves cwltool's log and provenance as they would be.
"""

import argparse
import logging
import math
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from subprocess import Popen
from typing import Any
from urllib.parse import unquote, urlsplit

import cwltool.job
import cwltool.main
import psutil
from cwltool.argparser import arg_parser
from cwltool.builder import Builder
from cwltool.command_line_tool import CallbackJob, CommandLineTool
from cwltool.context import LoadingContext, RuntimeContext
from cwltool.job import JobBase
from cwltool.process import Process, shortname
from cwltool.workflow import Workflow, default_make_tool

from ...runners.arvados.step_files import sample_name
from ...units import MIB
from ..job import PlannedResources
from .run import GivenFile, PreparedJob, WorkflowRun

_LEAST_SECRET_LINE = 4  # characters. A shorter line, such as a brace, is in much other text too.


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The arguments as cwltool will understand them. It exits if they are wrong."""
    standing = filter(None, os.environ.get("CWLTOOL_OPTIONS", "").split(" "))
    return arg_parser().parse_args([*standing, *arguments])


def run_cwltool(arguments: Sequence[str], run: WorkflowRun) -> int:
    """Run cwltool in this process, with its jobs recorded in `run`, and give its exit status."""
    loading = LoadingContext(vars(parse(arguments)))
    loading.construct_tool_object = partial(_make_process, run)
    start_job = cwltool.job._job_popen
    cwltool.job._job_popen = partial(_start_recorded, start_job, run)
    logger, overhear = logging.getLogger("cwltool"), partial(_overhear, run)
    logger.addFilter(overhear)
    try:
        return cwltool.main.run(list(arguments), loadingContext=loading)
    finally:
        logger.removeFilter(overhear)
        cwltool.job._job_popen = start_job


def _overhear(run: WorkflowRun, record: logging.LogRecord) -> bool:
    """A filter for cwltool's log that lets everything pass."""
    if record.levelno >= logging.ERROR:
        with suppress(TypeError, ValueError):  # a fault in a filter would end the run
            run.note_error(record.getMessage())
    return True


def _make_process(run: WorkflowRun, document: Any, loading: LoadingContext) -> Process:
    if isinstance(document, Mapping) and document.get("class") == "CommandLineTool":
        return _RecordedTool(document, loading, run)
    process = default_make_tool(document, loading)
    # The outermost workflow is made last, so its names stand.
    tools = dict(_tools_of(process))
    uses = Counter(path[-1] for path in tools)
    for path, tool in tools.items():
        tool.step = path[-1] if uses[path[-1]] == 1 else "/".join(path)
    return process


def _tools_of(
    process: Process, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], "_RecordedTool"]]:
    """Each tool in a workflow, with the names of the steps that lead to it."""
    if isinstance(process, _RecordedTool):
        yield path, process
    elif isinstance(process, Workflow):
        for step in process.steps:
            yield from _tools_of(step.embedded_tool, (*path, shortname(step.id)))


class _RecordedTool(CommandLineTool):
    """A tool that tells the run what each of its jobs is, and how cwltool judged it."""

    def __init__(self, document: Any, loading: LoadingContext, run: WorkflowRun) -> None:
        super().__init__(document, loading)
        self.step = shortname(self.tool["id"])
        self._run = run

    def job(
        self, job_order: Any, output_callbacks: Any, runtimeContext: RuntimeContext
    ) -> Generator[JobBase | CallbackJob, None, None]:
        """cwltool's own jobs, each announced before it can start."""
        for job in super().job(job_order, output_callbacks, runtimeContext):
            builder = job.builder if isinstance(job, JobBase) else job.cachebuilder
            inputs = list(dict.fromkeys(_input_files(builder.files)))
            request = self._request(builder, runtimeContext)
            sample, store = sample_name(builder.job, None), runtimeContext.secret_store
            secrets = _parts_to_hide(store.secrets.values() if store else [])
            prepared = PreparedJob(self.step, sample, inputs, job.outdir, request, secrets)
            if isinstance(job, JobBase):
                prepared = prepared._replace(time_limit_seconds=job.timelimit or None)
                self._run.expect(job.name, prepared)
                job.output_callback = partial(self._conclude, job.name, job.output_callback)
            else:
                self._run.add_cached(prepared)
            yield job

    def _request(self, builder: Builder, context: RuntimeContext) -> PlannedResources:
        resources = builder.resources
        if context.select_resources:  # --parallel grants the maxima, and the request is the minima
            context = context.copy()
            context.select_resources = None
            resources = self.evalResources(builder, context)
        sizes = (math.ceil(resources[key]) * MIB for key in ("ram", "tmpdirSize", "outdirSize"))
        return PlannedResources(math.ceil(resources["cores"]), *sizes)

    def _conclude(self, name: str, callback: Any, outputs: Any, status: str) -> None:
        self._run.conclude(name, has_succeeded=status == "success")
        callback(outputs, status)


def _parts_to_hide(secrets: Collection[str]) -> list[str]:
    """Each secret and each of its lines, since output comes by the line, indented or escaped."""
    lines = [line.strip() for secret in secrets for line in secret.splitlines()]
    whole = [secret.strip() for secret in secrets if secret.strip()]
    return [*whole, *(line for line in lines if len(line) >= _LEAST_SECRET_LINE)]


def _input_files(files: Sequence[Any]) -> Iterator[GivenFile]:
    for file in files:
        location = urlsplit(file.get("location", ""))
        if location.scheme:  # a literal has none
            yield GivenFile(unquote(location.path), file.get("size"))
        yield from _input_files(file.get("secondaryFiles") or [])


def _start_recorded(
    start_job: Callable[..., int], run: WorkflowRun, commands: list[str], **options: Any
) -> int:
    """What cwltool's `start_job` does, with the recorder in front of the command."""
    name, environment = options["name"], options["env"]
    # The script of a dependency resolver completes the environment, and then starts the command.
    is_scripted = options.get("job_script_contents") is not None
    if not is_scripted and not _can_start(commands[0], environment, options["cwd"]):
        run.note_missing(name, commands[0])
        return start_job(commands, **options)  # so that cwltool says it in its own words
    recorded = run.recorded_command(name, commands, None if is_scripted else environment)
    if not recorded:
        return start_job(commands, **options)
    if not is_scripted:
        options["env"] = dict(os.environ)  # this Python may need more than the job is given
        options["monitor_function"] = partial(_watch, options.get("monitor_function"))
    began = time.monotonic()
    exit_code = start_job(recorded, **options)
    run.note_exit(name, exit_code, time.monotonic() - began)
    return exit_code


def _can_start(program: str, environment: Mapping[str, str], folder: str) -> bool:
    places = [""] if os.sep in program else os.get_exec_path(environment)
    return any(shutil.which(os.path.join(folder, place, program)) for place in places)


def _watch(monitor: Callable[["Popen[str]"], None] | None, recorder: "Popen[str]") -> None:
    """cwltool ends a job by SIGKILL, which no recorder can pass on, so aim that at both."""
    kill_recorder = recorder.kill

    def kill() -> None:
        with suppress(psutil.Error):
            programs = psutil.Process(recorder.pid).children() if recorder.poll() is None else []
            for program in programs:
                with suppress(psutil.Error):
                    program.kill()
        kill_recorder()

    recorder.kill = kill  # type: ignore[method-assign]
    if monitor:
        monitor(recorder)
