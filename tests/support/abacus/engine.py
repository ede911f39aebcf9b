"""Abacus takes RAM in beads of 100 MiB, five at a time, in a file of `step.setting := value`."""

import difflib
from pathlib import Path

from crunchstat_summary.engines.engine import Engine, Nouns, Patch
from crunchstat_summary.engines.settings import Setting


class AbacusLanguage(Engine):
    key = format = "abacus"
    name = "Abacus"
    nouns = Nouns(container="sum", step="column")
    extensions = (".abacus",)
    comment_mark = ";"
    has_patch = True

    cores = Setting("rods")
    ram = Setting("beads", unit=100 * 2**20, step=5)
    time_limit = Setting("patience")

    def snippet(self, change):
        return "".join(f"{change.step}.{new.setting} := {new.written}\n" for new in change.changed)

    def patch(self, changes, workflow):
        before = after = Path(workflow).read_text()
        for change in changes:
            for value in change.changed:
                lead = f"{change.step}.{value.setting} := "
                after = after.replace(f"{lead}{value.now}\n", f"{lead}{value.written}\n")
        return Patch("".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True))))
