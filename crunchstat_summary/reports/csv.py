"""A row per container, with the flat keys of the JSON report."""

import csv
import io
from datetime import datetime

from ..model.container import Container
from ..model.figure import columns, read
from ..model.results import Results

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def render(results: Results) -> str:
    """A header, and a row for each container."""
    keys, output = columns(Container), io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(keys)
    writer.writerows(
        [_cell(read(container, key)) for key in keys] for container in results.containers
    )
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"  # so that a spreadsheet shows it, and doesn't run it
    return value
