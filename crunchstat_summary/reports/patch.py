"""The advice as a unified diff of the user's own files, made by their engine."""

from collections.abc import Sequence

from .. import wording
from ..engines.engine import Change, Engine
from ..engines.registry import ENGINES, engine_of
from ..errors import UsageError
from ..log import logger
from ..model.results import Results
from ..units import listed
from ..untrusted import redact
from .changes import changes_of


def render(results: Results, trials: bool, spot: bool, workflow: str) -> str:
    """The diff, which is empty if nothing changes. What is left alone is logged as a warning."""
    engine = _engine_for(results, workflow)
    own, foreign = _sorted_out(changes_of(results, trials, spot), engine)
    own = list(engine.changes_in(workflow, own, results.containers))
    diff, remarks = engine.patch(own, workflow)
    remarks = [*remarks, *(wording.other_format(change) for change in foreign if change.is_needed)]
    if diff:
        remarks.append(engine.reuse_caveat)
    elif any(change.is_needed for change in (*own, *foreign)):
        remarks.append("the patch is empty")
    else:
        remarks.append("the patch is empty: there is nothing to change")
    for remark in dict.fromkeys(filter(None, remarks)):
        logger.warning("%s", redact(remark))
    return diff


def _engine_for(results: Results, workflow: str) -> Engine:
    """Of the engines that ran the steps, the one that can patch this file."""
    used = list(dict.fromkeys(map(engine_of, results.containers)))
    has_plain = any(not engine.format for engine in used)
    able = [engine for engine in (*used, *(ENGINES if has_plain else ())) if engine.has_patch]
    if not able:
        names = listed([engine.name for engine in used])
        formats = " or ".join(f"--format {engine.format}" for engine in used)
        raise UsageError(f"there is no patch for {names}: use {formats}")
    return next((engine for engine in able if engine.is_workflow(workflow)), able[0])


def _sorted_out(changes: Sequence[Change], engine: Engine) -> tuple[list[Change], list[Change]]:
    """The changes that the engine can make, and those in another language."""
    own = [change for change in changes if change.engine.format in (engine.format, None)]
    foreign = [change for change in changes if change.engine.format not in (engine.format, None)]
    return [change.in_terms_of(engine) for change in own], foreign
