"""The change from a baseline."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...engines.engine import Nouns
from ...model.arithmetic import ratio
from ...model.comparison import Comparison, Difference, LikeForLike, RequestChange, StepChange
from ...model.figure import UNKNOWN, label, read
from ...model.outcomes import outcome_in_words
from ...model.results import Results
from ...units import (
    count,
    duration,
    in_mebibytes,
    moment,
    money,
    number,
    percent,
    roughly,
    size,
    yes_or_no,
)
from ..names import Names, nouns_of
from .blocks import (
    Block,
    Column,
    Detail,
    Entries,
    Entry,
    Lines,
    Section,
    Text,
    Tone,
    shortened,
    table_of,
)

Figures = StepChange | LikeForLike

_MOST_STEPS, _MOST_REUSED_STEPS = 20, 3
_NOTABLE_RATIO = 0.05  # a smaller change stays uncoloured
_COMPARED: dict[str, Callable[[float], str]] = {
    "cost": money,
    "run_seconds": duration,
    "cpu_seconds": duration,
    "memory_peak_bytes": size,
}
_SETTINGS: dict[str, tuple[str, Callable[[int], str]]] = {
    "vcpus": ("cores", number),
    "ram_bytes": ("RAM", in_mebibytes),
    "heap_bytes": ("Java heap", in_mebibytes),
    "tmp_bytes": ("temp space", in_mebibytes),
    "time_limit_seconds": ("time limit", duration),
    "preemptible": ("spot", lambda value: yes_or_no(bool(value))),
}


def comparison_section(results: Results, detail: Detail) -> Iterator[Section]:
    """Each step's work like for like, and what changed in its request and its failures."""
    if not (comparison := results.comparison):
        return
    names, nouns = Names(comparison.steps), nouns_of(results.containers)
    # Without finished work on both sides, there are only the sums to show.
    is_alike = comparison.total.like_for_like is not None
    compared = [step for step in comparison.steps if step.like_for_like or not is_alike]
    reused = list(filter(_is_only_reused, compared))
    folds_reused = detail <= Detail.USUAL and len(reused) > _MOST_REUSED_STEPS
    own_rows = [step for step in compared if not (folds_reused and _is_only_reused(step))]
    steps, rest = shortened(sorted(own_rows, key=_largest_first), _MOST_STEPS, nouns.step, detail)

    def name(row: StepChange) -> Text:
        notes = [] if row.status == "kept" else [row.status]
        return Text(names.of(row.workflow, row.name), notes=notes)

    columns = [
        Column(nouns.step.capitalize(), name, is_text=True),
        Column("Compared", partial(_basis, nouns), is_text=True),
        *(Column(label(StepChange, key), partial(_change, key, detail)) for key in _COMPARED),
    ]
    rows = [comparison.total, *steps] if steps and len(compared) > 1 else steps
    edits = [entry for step in comparison.steps if (entry := _edits(step, names))]
    shown_edits, other_edits = shortened(edits, _MOST_STEPS, "change", detail)
    lead = [_baseline(comparison), _bill(comparison)]
    if rows:
        lead.append(_method(compared, is_alike))
    if folds_reused:
        lead.append(
            f"In {count(len(reused), nouns.step)}, all the work that both runs have was reused, "
            "so there is no change to measure."
        )
    blocks: list[Block] = [Lines(list(map(Text, lead)))]
    if rows:
        blocks += [table_of(nouns.step, rows, columns, detail), rest]
    if edits:
        blocks += [Entries(shown_edits), other_edits]
    blocks.append(Lines([Text(caveat, "warning") for caveat in _caveats(comparison, nouns)]))
    yield Section("comparison", "Change from the baseline", blocks)


def _is_only_reused(row: StepChange) -> bool:
    """Whether both sides of the row are the very same containers."""
    like = row.like_for_like
    return bool(like and like.reused_share == 1 and not any(_largest_first(row)))


def _largest_first(row: StepChange) -> list[float]:
    return [-abs(read(row.like_for_like or row, key).change or 0) for key in _COMPARED]


def _amount(figures: Figures, key: str, value: float) -> str:
    amount = _COMPARED[key](value)
    return roughly(amount) if key == "cost" and figures.cost_is_estimate else amount


def _change(key: str, detail: Detail, row: StepChange) -> Text:
    """Such as `+$0.42 (+12%)`, or `~$0.42 more (+12%)`: a sign reads badly beside another mark."""
    figures = row.like_for_like or row
    change: Difference = read(figures, key)
    if not change.change:
        return Text(UNKNOWN if change.change is None else "same", value=change.change)
    sign, word = ("+", "more") if change.change > 0 else ("-", "less")
    words = _amount(figures, key, abs(change.change))
    words = f"{words} {word}" if words.startswith(("~", "<")) else sign + words
    notes, tone = [], _tone(change)
    if row.status == "kept" and change.ratio is not None:
        digits = 0 if abs(change.ratio) >= 0.0995 else 1
        words += f" ({change.ratio:+,.{digits}%})" if abs(change.ratio) >= 0.0005 else " (<0.1%)"
    if row.status == "kept" and detail is Detail.PAGE:
        sides = (_amount(figures, key, side or 0) for side in (change.baseline, change.current))
        notes.append(" -> ".join(sides))
    return Text(words, tone, notes, value=change.change)


def _tone(change: Difference) -> Tone:
    if change.ratio is not None and abs(change.ratio) < _NOTABLE_RATIO:
        return "plain"
    return "warning" if (change.change or 0) > 0 else "good"


def _basis(nouns: Nouns, row: StepChange) -> Text:
    """What a row compares, such as `11 samples` or `6 -> 8 jobs`, and how much was reused."""
    like = row.like_for_like
    if like and not like.basis and row.status == "kept":  # the total, of steps of any basis
        return Text("")
    counts = (like or row).containers
    words = count(int(counts.current or 0), nouns.container)
    if like and like.basis == "same_samples":
        words = count(like.samples or 0, "sample")
    elif like and like.basis in ("input_size", "sample_count"):
        words = "by input size" if like.basis == "input_size" else "per sample"
    elif counts.change:
        words = f"{counts.baseline:,} -> {words}"
    reused = like.reused_share if like else ratio(row.reused.current, counts.current)
    return Text(words, notes=[f"{percent(reused)} reused"] if reused else [])


def _baseline(comparison: Comparison) -> str:
    name, started = comparison.baseline_name, comparison.baseline_started_at
    when = f", which started at {moment(started)}" if started else ""
    return f"The baseline is {name or 'a run'}{when}." if name or when else ""


def _bill(comparison: Comparison) -> str:
    """Such as `Paid $3.10 -> $0.52, avoided by reuse $0.00 -> $2.60, wall time 2h -> 50m`."""
    parts = []
    for name, key, write in (
        ("paid", "cost", partial(_amount, comparison.total, "cost")),
        ("avoided by reuse", "reused_cost", money),
        ("wall time", "wall_seconds", duration),
    ):
        change = comparison.workflow.get(key, Difference())
        if change.baseline or change.current:
            sides = (change.baseline, change.current)
            before, after = ("unknown" if side is None else write(side) for side in sides)
            parts.append(f"{name} {before} -> {after}")
    return ", ".join(parts).capitalize()


def _method(steps: Sequence[StepChange], is_alike: bool) -> str:
    if not is_alike:
        return "These are sums of all that ran: reuse, failures and other inputs move them too."
    is_scaled = any(step.like_for_like.scale != 1 for step in steps if step.like_for_like)
    scaling = ", with the baseline scaled to as much of it" if is_scaled else ""
    return f"Like for like, the table compares finished work, reused or not{scaling}."


def _edits(step: StepChange, names: Names) -> Entry | None:
    """What changed in a step's request and in its failures, if anything did."""
    failures = (
        f"{outcome_in_words(outcome)} {amount.baseline or 0:,} -> {amount.current or 0:,}"
        for outcome, amount in step.failures.items()
    )
    parts = [", ".join(map(_request_change, step.requests)), ", ".join(failures)]
    if step.status != "kept" and not step.like_for_like:
        parts.insert(0, "not in the baseline" if step.status == "added" else "only in the baseline")
    tone: Tone = "good" if step.failures and step.status == "kept" else "plain"
    if any(amount.current for amount in step.failures.values()):
        tone = "bad"
    sentences = " ".join(f"{part[0].upper()}{part[1:]}." for part in parts if part)
    return Entry(Text(names.of(step.workflow, step.name), tone), sentences) if sentences else None


def _request_change(change: RequestChange) -> str:
    name, write = _SETTINGS[change.setting]
    before, after = (
        write(least) if least == most else f"between {write(least)} and {write(most)}"
        for least, most in (change.baseline, change.current)
    )
    return f"{name} {before} -> {after}"


def _caveats(comparison: Comparison, nouns: Nouns) -> Iterator[str]:
    """What could make a reader take a change for something that it isn't."""
    runs, cost = comparison.workflow.get("runs", Difference()), comparison.total.cost
    if comparison.shared_steps == 0:
        yield f"The two have no {nouns.step} in common: is the baseline a run of this workflow?"
    if runs.change:
        before, after = (count(int(side or 0), "run") for side in (runs.baseline, runs.current))
        yield f"The baseline has {before}, and this report {after}."
    if any(
        step.like_for_like.basis == "container_count" and step.like_for_like.scale != 1
        for step in comparison.steps
        if step.like_for_like
    ):
        yield f"No sizes of inputs are known, so every {nouns.container} counts as equal work."
    if cost.change is None and None not in (cost.baseline, cost.current):
        yield f"The change in cost is unknown, since some {nouns.container}s have no price."
    if comparison.partial:
        yield "One of the two reports is partial, and so is this."
