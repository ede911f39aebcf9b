"""The files that a CWL step read and wrote, from its request's `properties`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from ...model.lineage import InputFile, StepFiles
from ..values import mapping, whole

_MOST_DEPTH = 20
_LOCATION = re.compile(r"keep:([0-9a-f]{32}\+\d+)/?(.*)", re.DOTALL)
_EMPTY_COLLECTION = "d41d8cd98f00b204e9800998ecf8427e+0"  # which any number of steps put out
_NAMES_A_SAMPLE = re.compile(r"sample([-_]?(id|name))?", re.IGNORECASE)


def step_files(properties: Mapping[str, Any], output: object, by: str | None) -> StepFiles | None:
    """None where the request lists no inputs. `by` is the input that names the sample."""
    if not isinstance(inputs := properties.get("cwl_input"), Mapping):
        return None
    made = {file.collection for file in _files(properties.get("cwl_output"))}
    read = list(dict.fromkeys(_files(inputs)))
    # A file that is only passed on was made elsewhere.
    made -= {file.collection for file in read}
    made |= {output} if isinstance(output, str) else set()
    return StepFiles(read, made - {_EMPTY_COLLECTION}, sample_name(inputs, by))


def _files(value: object, depth: int = 0) -> Iterator[InputFile]:
    """Every file and folder in a CWL value, with secondary files."""
    if depth > _MOST_DEPTH or not isinstance(value, Mapping | list):
        return
    inner = value if isinstance(value, list) else value.values()
    if isinstance(value, Mapping) and (found := _LOCATION.match(str(value.get("location")))):
        yield InputFile(found[1], unquote(found[2]), whole(value.get("size")))
        inner = [value.get("secondaryFiles")]
    for item in inner:
        yield from _files(item, depth + 1)


def sample_name(inputs: Mapping[str, Any], by: str | None) -> str | None:
    """The value of the input that names a sample. It may be a field of a record."""
    for fields in (inputs, *map(mapping, inputs.values())):
        for key, value in fields.items():
            name = re.split("[#/]", str(key))[-1]
            if name != by if by else not _NAMES_A_SAMPLE.fullmatch(name):
                continue
            if isinstance(value, str | int) and not isinstance(value, bool) and value != "":
                return str(value)
            if by and (file := next(_files(value), None)):
                return file.name.partition(".")[0] or None
    return None
