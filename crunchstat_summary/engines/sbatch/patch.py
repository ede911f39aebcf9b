"""The advice as a unified diff of a batch script, for `git apply` or `patch -p1`."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...model.advice import Recommendation
from ...model.arithmetic import known
from ...units import MIB, MINUTE, cores, duration, in_mebibytes
from ..diffs import unified_diff
from ..engine import Change, Patch
from ..settings import heap_option
from .options import MEMORY_OPTIONS, size_bytes, time_seconds, write_size, write_time
from .script import Script

_TASK_OPTIONS = ("ntasks", "ntasks-per-node", "ntasks-per-gpu", "ntasks-per-socket", "nodes")
# A step that asks for more than its job has is refused. One that names a variable follows the job.
_SRUN = r"(?m)^[^#\n]*\bsrun\b(?:[^\n]|(?<=\\)\n){0,500}? "
_SRUN_WITH_MEMORY = re.compile(_SRUN + r"--mem(?:-per-cpu)?[= ]")
_SRUN_WITH_CORES = re.compile(_SRUN + r"""(?:-c ?|--cpus-per-task[= ])(?!["']?\$\{?SLURM_)""")


class _Amount(NamedTuple):
    """What the jobs of a step had of one resource, and what they should have."""

    ran_with: int | None
    advised: int | None


def patch(changes: Sequence[Change], path: str) -> Patch:
    """The diff, which is empty if nothing changes."""
    script = Script(path)
    if not changes:
        name = script.value_of("job-name") or script.name
        return Patch("", [f"no job here is known to have run {script.path}: none is called {name}"])
    if "hetjob" in script.directives or "packjob" in script.directives:
        return Patch("", [f"{script.path} is left alone: each part of it has a request of its own"])
    editor = _Editor(script, [change.advice for change in changes])
    diff = unified_diff(script.path, script.text, script.with_values(editor.values))
    for heap_bytes in sorted({*known(change.advice.heap_bytes for change in changes)}):
        editor.remarks.append(f"set the Java heap to {heap_option(heap_bytes)} in its command")
    if diff and script.path.startswith(os.pardir + os.sep):
        editor.remarks.append(f"{script.path} is outside this folder, so git apply will refuse it")
    return Patch(diff, editor.remarks)


class _Editor:
    """Decides each option's new value. Steps that share a script get the most that any needs."""

    def __init__(self, script: Script, advice: Sequence[Recommendation]) -> None:
        self._script, self._advice = script, advice
        self.values: dict[str, str] = {}
        self.remarks: list[str] = []
        self._ram_option = next(filter(script.value_of, MEMORY_OPTIONS), None)
        self._set_ram(self._set_cores())
        self._set_time()

    def _chosen(
        self, option: str, stated: int | None, amounts: list[_Amount], write: Callable[[int], str]
    ) -> _Amount | None:
        """The change for the jobs that ran with what the script states, if there is any."""
        own = [amount for amount in amounts if not stated or amount.ran_with in (stated, None)]
        now = stated or max(known(amount.ran_with for amount in own), default=None)
        most = max((amount.advised or now or 0 for amount in own), default=None)
        if most and most != now:
            return _Amount(now, most)
        for ran_with, advised in amounts:
            if ran_with and advised and advised != ran_with and (ran_with, advised) not in own:
                self._leave(option, f"the jobs ran with {write(ran_with)}, which is not its value")
        return None

    def _leave(self, option: str, reason: str) -> None:
        self.remarks.append(f"--{option} is left alone in {self._script.path}: {reason}")

    def _set_cores(self) -> int | None:
        """Set the cores, and return their new number if that differs."""
        script, option = self._script, "cpus-per-task"
        amounts = [_Amount(advice.current_vcpus, advice.vcpus) for advice in self._advice]
        if all(amount.advised in (amount.ran_with, None) for amount in amounts):
            return None
        stated = script.value_of(option) or "1"
        has_tasks = any(script.value_of(name) not in (None, "1", "1-1") for name in _TASK_OPTIONS)
        if (
            has_tasks
            or not stated.isdecimal()
            or {"exclusive", "cpus-per-gpu"} & script.directives.keys()
        ):
            self._leave(option, "its cores follow from its tasks, nodes or GPUs")
        elif _SRUN_WITH_CORES.search(script.text):
            self._leave(option, "an srun in it asks for cores of its own")
        elif not (change := self._chosen(option, int(stated[:9]), amounts, cores)):
            return None
        elif self._ram_option == "mem-per-cpu" and not self._is_what_ran(self._stated_ram()):
            self._leave(option, "fewer cores would take memory away")
        else:
            self.values[option] = str(change.advised)
            return change.advised
        return None

    def _shares(self) -> int:
        """What the script's memory is multiplied by: the jobs' cores, GPUs or nodes."""
        if self._ram_option == "mem-per-gpu":
            return max(advice.gpus or 1 for advice in self._advice)
        if self._is_per_core():
            stated = self._script.value_of("cpus-per-task") or "1"
            ran = known(advice.current_vcpus for advice in self._advice)
            return max(ran) if ran else int(stated[:9]) if stated.isdecimal() else 1
        return max(advice.nodes or 1 for advice in self._advice)

    def _is_per_core(self) -> bool:
        if self._ram_option:
            return self._ram_option == "mem-per-cpu"
        return any(advice.ram_per_core for advice in self._advice)

    def _stated_ram(self) -> int | None:
        """The bytes for the whole job. A value that isn't a size matches no job."""
        if not (value := self._script.value_of(self._ram_option or "")):
            return None
        return (size_bytes(value) or 1) * self._shares()

    def _is_what_ran(self, ram_bytes: int | None) -> bool:
        return any(advice.current_ram_bytes == ram_bytes for advice in self._advice)

    def _set_ram(self, new_cores: int | None) -> None:
        option = self._ram_option or ("mem-per-cpu" if self._is_per_core() else "mem")
        amounts = [_Amount(advice.current_ram_bytes, advice.ram_bytes) for advice in self._advice]
        stated = self._stated_ram()
        if option == "mem-per-gpu" and not all(advice.gpus for advice in self._advice):
            if any(amount.advised != amount.ran_with for amount in amounts):
                self._leave(option, "the records don't say how many GPUs the jobs had")
            return
        change = self._chosen(option, stated, amounts, in_mebibytes)
        is_cut = change and (change.advised or 0) < (change.ran_with or 0)
        if is_cut and _SRUN_WITH_MEMORY.search(self._script.text):
            self._leave(option, "an srun in it asks for memory of its own")
            change = None
        total = change.advised if change else None
        # Memory follows the cores where it is given by the core, as a site's default often is.
        if new_cores and not total and self._ram_option in (None, "mem-per-cpu"):
            total = stated or max(known(amount.ran_with for amount in amounts), default=None)
        if total:
            shares = new_cores if new_cores and self._is_per_core() else self._shares()
            self.values[option] = write_size(-(-total // (shares * MIB)))

    def _set_time(self) -> None:
        value = self._script.value_of("time")
        stated = (time_seconds(value) or 1) if value else None
        amounts = [
            _Amount(a.current_time_limit_seconds, a.time_limit_seconds) for a in self._advice
        ]
        if not (change := self._chosen("time", stated, amounts, duration)) or not change.advised:
            return
        if not stated and not (change.ran_with and change.advised > change.ran_with):
            self._leave("time", "it has no time limit of its own, and none is added")
        else:
            self.values["time"] = write_time(-(-change.advised // MINUTE))
