"""Reports that were saved as JSON, by this release or an earlier one."""

import re

from ...sources.bundle import LoneFile
from ...sources.names import plain_name
from ..result import ReadResult
from ..runner import Reading, Runner

_REPORT_START = rb'\W*\{\s*"(format_version|cluster|comparison|containers)"'


class SavedReports(Runner):
    """The runner of saved reports, which hold the containers of any other."""

    name = "saved"

    def recognizes(self, file: LoneFile) -> bool:
        """Whether it is a saved report. One that lies beside its logs is no second run."""
        head = file.head.replace(b"\0", b"")  # near enough to decoding UTF-16
        is_named_json = not file.run and plain_name(file.location).endswith(".json")
        has_stat_lines = b" rss" in head or b" cpus" in head
        is_report = re.match(_REPORT_START, head) or (is_named_json and not has_stat_lines)
        return bool(is_report) and not file.is_among_logs

    def read_file(self, file: LoneFile, reading: Reading) -> ReadResult:
        """The whole report, checked and brought up to date."""
        from .reader import read_report

        return ReadResult(saved={file.location: read_report(file)})
