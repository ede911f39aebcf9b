"""A folder with `.abacus/` in it is a run. `.abacus/sums` has a line for each job."""

from pathlib import Path

from crunchstat_summary.diagnose.facts import Facts
from crunchstat_summary.model.container import Container
from crunchstat_summary.runners.result import Problem, ReadResult
from crunchstat_summary.runners.runner import Runner

HEADER = b"abacus sums\n"


class Abacus(Runner):
    name = "abacus"

    def marks_folder(self, entry_name):
        return entry_name == ".abacus"

    def recognizes(self, file):
        return file.head.startswith(HEADER)

    def read_file(self, file, reading):
        return _read(b"".join(file.chunks), file.location, None)

    def read_folder(self, folder, reading):
        records = Path(folder.path, ".abacus")
        return _read((records / "sums").read_bytes(), folder.location, records)


def _read(text, location, records):
    result = ReadResult()
    for line in text.removeprefix(HEADER).decode().splitlines():
        try:
            name, step, exit_code, beads, peak_mib = line.split()
        except ValueError:
            result.problems.append(Problem(f"{location}: {line} is cut short"))
            continue
        container = Container(
            name=name,
            step=step,
            step_is_given=True,
            origin="row",
            engine="abacus",
            location=location,
            run=location,
            outcome="succeeded" if exit_code == "0" else "failed",
            exit_code=int(exit_code),
            run_seconds=600.0,
            cpu_mean_cores=1.0,
            vcpus_requested=1,
            memory_peak_bytes=int(peak_mib) * 2**20,
            ram_requested_bytes=int(beads) * 100 * 2**20,
        )
        stderr = records / f"{name}.err" if records else None
        lines = stderr.read_text().splitlines() if stderr and stderr.exists() else []
        result.containers.append(container)
        result.facts.append(
            Facts(container=container, stderr=lines.copy, is_watched_to_its_end=True)
        )
    return result
