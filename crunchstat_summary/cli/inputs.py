"""Whether a file is one of the command's inputs, which no report may replace."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..engines.registry import engines_by_format
from ..load import runner_at
from ..reading import bundles_at, read_bundle
from ..runners.registry import RUNNERS
from ..sources.claims import Claims
from ..sources.file import FileBundle
from ..sources.folders import CollectionBundle
from ..sources.own_folders import SearchedFolderBundle


def is_an_input(path: str, sources: Sequence[str], args: argparse.Namespace) -> bool:
    """A saved baseline is none, so that it can be renewed, and nor is an earlier report."""
    output = os.stat(path)

    def is_output(file: str) -> bool:
        with suppress(OSError, ValueError, AttributeError):
            return os.path.samestat(output, os.stat(sys.stdin.fileno() if file == "-" else file))
        return False

    baselines = [] if args.baseline is None else [args.baseline]
    if any(map(is_output, baselines)):
        return (
            any(map(is_output, sources)) or not read_bundle(FileBundle(path, output.st_size)).saved
        )
    if any(map(is_output, [*sources, *filter(None, [args.instance_types])])):
        return True
    if args.workflow and any(map(is_output, files_of_workflow(args.workflow))):
        return True
    if Claims(RUNNERS).wants_member(os.path.realpath(path)):  # which a runner opens by name
        return True
    folders = [source for source in (*sources, *baselines) if not runner_at(source)]
    for bundle in bundles_at(list(filter(os.path.isdir, folders))):
        if isinstance(bundle, CollectionBundle):
            logs = (file.path for file in bundle.files if not file.path.endswith(".html"))
            if any(map(is_output, logs)):
                return True
        elif isinstance(bundle, FileBundle) and is_output(bundle.path):
            return bool(read_bundle(bundle))
        elif isinstance(bundle, SearchedFolderBundle):
            files = [file for file in bundle.files if is_output(file.path)]
            if read_bundle(replace(bundle, files=files)):
                return True
    return False


def files_of_workflow(path: str) -> Iterator[str]:
    """A workflow's file, and all that it refers to."""
    for engine in engines_by_format().values():
        yield from engine.files_of(path)
