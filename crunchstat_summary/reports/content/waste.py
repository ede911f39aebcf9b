"""What a whole group's jobs lost to failures and left idle, by step and by user."""

from collections.abc import Iterator, Sequence

from ...model.arithmetic import ratio
from ...model.figure import UNKNOWN, figures, read, show
from ...model.results import Results
from ...model.waste import Waste
from ...units import HOUR, KIB, count, listed, number, percent
from .blocks import Block, Column, Detail, Lines, Section, Text, figure_columns, shortened, table_of

_MOST_ROWS = 8
_MANY_JOBS = 1000  # with fewer, one user wants to hear of each failure first
_AMOUNTS = (("vcore_seconds", "core-h", HOUR), ("mib_seconds", "GiB-h", KIB * HOUR))


def is_of_a_group(results: Results) -> bool:
    """Whether the report covers several users' jobs, or very many of one user's."""
    waste = results.waste
    return bool(waste and (len(waste.by_user) > 1 or waste.total.containers >= _MANY_JOBS))


def waste_sections(results: Results, detail: Detail) -> Iterator[Section]:
    """The totals in words, and a table each of the steps and the users with most waste."""
    assert results.waste
    total, users = results.waste.total, results.waste.by_user
    unsuccessful = f"the {total.unsuccessful:,} of {count(total.containers, 'job')}"
    lines = [
        _in_words(total, "lost", f"Lost in {unsuccessful} that didn't succeed"),
        _in_words(total, "idle", "Left idle by those that did"),
    ]
    words = Lines([Text(line) for line in lines if line])
    steps = _table("step", results.waste.by_step, detail)
    yield Section("waste", "Lost and idle, by step", [words, *steps])
    if len(users) > 1:
        yield Section("users", "Lost and idle, by user", _table("user", users, detail))


def _in_words(total: Waste, part: str, lead: str) -> str:
    amounts = []
    for whole in ("cost", "vcore_seconds", "mib_seconds"):
        share = ratio(read(total, f"{part}_{whole}"), read(total, whole))
        if share:
            amounts.append(f"{show(total, f'{part}_{whole}')} ({percent(share)})")
    return f"{lead}: {listed(amounts)}." if amounts else ""


def _table(noun: str, rows: Sequence[Waste], detail: Detail) -> list[Block]:
    is_priced = any(row.cost for row in rows)
    columns = [
        Column[Waste](noun.capitalize(), lambda row: Text(row.name), is_text=True),
        *figure_columns(Waste, "containers", "lost_cost", "idle_cost"),
        *(
            _in_hours(part, *amount, Detail.COMPLETE if is_priced else Detail.USUAL)
            for part in ("lost", "idle")
            for amount in _AMOUNTS
        ),
        *figure_columns(Waste, "cost"),
        *figure_columns(Waste, "unsuccessful", detail=Detail.COMPLETE),
    ]
    shown, rest = shortened(rows, _MOST_ROWS, noun, detail)
    return [table_of(noun, shown, columns, detail), rest]


def _in_hours(part: str, whole: str, unit: str, per_hour: int, detail: Detail) -> Column[Waste]:
    """A column with its unit in its label, so that four fit a terminal."""
    key = f"{part}_{whole}"

    def cell(row: Waste) -> Text:
        amount = read(row, key)
        return Text(UNKNOWN if amount is None else number(amount / per_hour), value=amount)

    meaning = figures(Waste)[key].meaning.replace("`", "")
    return Column(f"{part.capitalize()} {unit}", cell, detail=detail, meaning=meaning)
