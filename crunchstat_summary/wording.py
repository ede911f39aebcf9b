"""The words for a change: what to set, and what that does. Findings and every format use these."""

from collections.abc import Sequence

from .engines.engine import Change, Engine
from .engines.settings import Value, heap_name, heap_option
from .model.advice import Recommendation, total_gain
from .model.resources import Resource
from .units import (
    core_hours,
    cores,
    gib_hours,
    in_mebibytes,
    listed,
    money,
    number,
    rough_money,
    size,
)

UNFIT = "No instance type on the price list fits that request."
PAGE_CACHE = "The page cache, which is file data that Linux keeps in spare memory,"
RUNNERS_PLACE = "This is the workflow runner: the hint goes in the top-level workflow."


def sentence(clause: str) -> str:
    """The clause with a capital and a full stop."""
    return f"{clause[0].upper()}{clause[1:]}."


def present_request(advice: Recommendation) -> str:
    """Such as `8 cores and 24576 MiB`."""
    amounts = ((cores, advice.current_vcpus), (in_mebibytes, advice.current_ram_bytes))
    return listed([write(amount) for write, amount in amounts if amount]) or "an unknown size"


def new_values(change: Change) -> str:
    """Such as `coresMin from 8 to 4 and ramMin from 16000 to 7424`."""
    parts = [f"{value.setting}{_from(value)} to {_advised(value)}" for value in change.changed]
    if change.advice.heap_bytes:
        option = change.advice.limit_option
        parts.append(f"the {heap_name(option)} to {heap_option(change.advice.heap_bytes, option)}")
    if change.takes_spot:
        parts.append("its machines to spot instances")
    return listed(parts)


def _advised(value: Value) -> str:
    return value.setting.in_prose(value.advised)


def _from(value: Value) -> str:
    if not value.now or _only_keeps_cache(value):
        return ""
    return f" from {value.setting.write(value.now)}"


def _only_keeps_cache(value: Value) -> bool:
    """Whether it is a default cache, in no file yet, that is named so that it doesn't shrink."""
    return value.resource is Resource.KEEP_CACHE and value.advised <= (value.now or 0)


def action(change: Change) -> str:
    """The whole change as a sentence."""
    if change.advice.from_expression:
        verb = "Have its expression change"
    else:
        verb = "Change" if any(value.now for value in change.changed) else "Set"
    return f"{verb} {new_values(change)}{change.advice.caveat}."


def instruction(change: Change, resource: Resource, is_one_of_several: bool) -> str:
    """The change in one resource as a clause, such as `set ramMin to 2304`."""
    values = [value for value in change.values if value.resource is resource]
    if change.advice.from_expression:
        return _for_expression(values)
    words = listed([f"{value.setting} to {_advised(value)}" for value in values])
    if change.is_runner and change.engine.runner_section:
        words = f"{words or resource.value} in {change.engine.runner_section}"
    elif resource is Resource.KEEP_CACHE:
        words += values[0].setting.where
    elif resource is Resource.RAM:
        for cache in filter(_only_keeps_cache, change.values):
            words += f", with {cache.setting} at {_advised(cache)} so that the cache doesn't shrink"
    scope = f", only where it asks for {present_request(change.advice)}"
    return f"set {words}{scope if is_one_of_several else ''}"


def gives(text: str, value: Value) -> bool:
    """Whether some words hold the instruction for a value."""
    return any(
        phrase in text
        for phrase in (
            f"{value.setting} to {_advised(value)}",
            f"{_advised(value)} for {value.setting}",
        )
    )


def _for_expression(values: Sequence[Value]) -> str:
    parts = [
        f"{_advised(value)} for {value.setting}"
        + (f" where it now gives {value.setting.in_prose(value.now)}" if value.now else "")
        for value in values
    ]
    return f"its requests differ by input, so make their expression give {listed(parts)}"


def effect(advice: Recommendation) -> str:
    """What the whole change saves or costs, in a short sentence or none."""
    if advice.fits is False:
        return UNFIT
    if advice.saving:
        amount = rough_money(abs(advice.saving))
        return f"Saves {amount}." if advice.saving > 0 else f"Costs {amount} more."
    if advice.saving is not None:
        return "Costs the same." if advice.current_cost else ""
    return f"Frees {freed(advice)}." if freed(advice) else ""


def freed(*advice: Recommendation) -> str:
    """The core-hours and GiB-hours that would no longer be requested."""
    amounts = (
        (core_hours, total_gain(each.vcore_seconds_saved for each in advice)),
        (gib_hours, total_gain(each.mib_seconds_saved for each in advice)),
    )
    return listed([write(amount) for write, amount in amounts if amount])


def placement(advice: Recommendation) -> list[str]:
    """A clause on the machine that the new request gets, if that is known."""
    if not advice.instance_type:
        return []
    if advice.instance_type == advice.current_instance_type:
        return [f"still runs on {advice.instance_type}"]
    was = f", not {advice.current_instance_type}" if advice.current_instance_type else ""
    return [f"runs on {advice.instance_type}{was}"]


def period(runs: int) -> str:
    """What an amount of money is for."""
    if not runs:
        return "over these jobs"
    return "a run" if runs == 1 else f"over {runs} runs"


def difference_in_cost(before: float, after: float, runs: int) -> str:
    """A clause such as `saves about $1.20 a run`."""
    if after > before:
        return f"costs about {money(after - before)} more {period(runs)}"
    return (
        f"saves about {money(before - after)} {period(runs)}"
        if after < before
        else "costs the same"
    )


def free_ram(advice: Recommendation) -> str:
    """A sentence on the RAM that the same machine would give, if that is more."""
    if not advice.ram_free_up_to_bytes or advice.ram_free_up_to_bytes == advice.ram_bytes:
        return ""
    most = in_mebibytes(advice.ram_free_up_to_bytes)
    return f"Up to {most} costs the same on {advice.instance_type}."


def describe_trial(change: Change, runs: int) -> str:
    """What to try, and what that would save."""
    engine, advice, trial = change.engine, change.advice, change.advice.trial
    assert trial
    values = [f"{engine.ram} {engine.ram.in_prose(engine.ram.in_units(trial.ram_bytes or 0))}"]
    if trial.vcpus != advice.vcpus:
        values.append(f"{engine.cores} {trial.vcpus}")
    if advice.from_expression:
        values[-1] += f" where it now asks for {present_request(advice)}"
    scope = "at first" if advice.ram_is_known else "on one sample"
    factor = f"{number(trial.retry_multiplier)} times that"
    clauses = [f"runs on {trial.instance_type}"] if trial.instance_type else []
    if clauses and advice.instance_type:
        clauses[0] += f", not {advice.instance_type}"
    if trial.saving:
        clauses.append(f"would save a further {rough_money(trial.saving)} {period(runs)}")
    result = f" That {', and '.join(clauses)}." if clauses else ""
    return f"Try {listed(values)} {scope}, with {engine.retry} at {factor}.{result}"


def trial_action(change: Change) -> str:
    """What a taken trial changes beyond the safe advice. A cheaper machine is the point of it."""
    safe, trial = change.without_trial(), change.advice.trial
    assert trial
    settled = {value.setting: value.advised for value in safe.values}
    values = [
        f"{value.setting} {_advised(value)}"
        for value in change.values
        if value.advised != settled.get(value.setting, value.now) and not _only_keeps_cache(value)
    ]
    was = safe.advice.instance_type
    machine = (
        f"{trial.instance_type} in place of {was}, with " if trial.instance_type and was else ""
    )
    where = (
        f" where it asks for {present_request(safe.advice)}" if safe.advice.from_expression else ""
    )
    return f"Try {machine}{listed(values)}{where}{change.advice.caveat}."


def why_a_trial(change: Change) -> str:
    """Why the smaller request is no safe change."""
    advice = change.advice
    if not change.tries_less_ram:
        return "A shorter limit may start sooner, but run times vary."
    if advice.ram_is_known:
        return f"A few of its {change.engine.nouns.container}s need far more, and would be retried."
    return f"It needs an estimated {size(advice.ram_floor_bytes or 0)} or more."


def explanation(change: Change) -> list[str]:
    """What to say of a change above its settings, or in their place."""
    advice = change.advice
    if not change.is_needed and advice.reason:  # it needs more, and no value is known to be more
        verdict = advice.reason[0].lower() + advice.reason[1:]
    elif not change.is_needed:
        where = f" where it asks for {present_request(advice)}" if advice.from_expression else ""
        verdict = (
            f"no change is safe{where}." if advice.trial else f"keep its request as it is{where}."
        )
    elif advice.from_expression:
        verdict = (
            f"its requests differ by input. Have their expression change {new_values(change)}."
        )
    else:
        verdict = f"change {new_values(change)}."
    beyond = [_trial_in_settings(change), _spot_in_settings(change)]
    return [
        f"{change.label}: {verdict}",
        *left_out(change),
        *([*beyond, *evidence(change)] if change.taken_trial else [*evidence(change), *beyond]),
    ]


def evidence(change: Change) -> list[str]:
    """What the safe advice rests on. It may argue against a cut that a trial then makes."""
    lead = ["What follows is about the request without the trial."] if change.taken_trial else []
    return [*lead, *change.advice.evidence]


def left_out(change: Change) -> list[str]:
    """A sentence on each part of a change that its snippet neither holds nor mentions."""
    sentences = list(dict.fromkeys(change.withheld.values()))
    if heap_bytes := change.advice.heap_bytes:
        heap = heap_option(heap_bytes, change.advice.limit_option)
        if heap not in change.engine.snippet(change):
            sentences.insert(0, f"No setting holds {heap}: that goes in its command.")
    return sentences


def _spot_in_settings(change: Change) -> str:
    if not (saving := change.advice.spot_saving):
        return ""
    option = "" if change.takes_spot else ": add --spot"
    return f"Spot instances would save {rough_money(saving)} on its present request{option}."


def _trial_in_settings(change: Change) -> str:
    if not (trial := change.advice.trial):
        return ""
    place = f" on {trial.instance_type}" if trial.instance_type else ""
    saving = f" It would save {rough_money(trial.saving)}{place}." if trial.saving else ""
    retry = ""
    if change.tries_less_ram:
        retry = f", with {change.engine.retry} at {number(trial.retry_multiplier)} times the RAM"
    if change.taken_trial:
        return f"This is a trial{retry}: run one sample first.{saving}"
    tried = change.with_trial()
    same = {value.resource for value in change.changed if value in tried.changed}
    values = new_values(tried.without(same, heap=True)) or "the present request"
    return f"To try on one sample, add --trials: it sets {values}{retry}.{saving}"


def no_advice(label: str, why: str, engine: Engine) -> str:
    """What to say of a step that has no advice at all."""
    return f"{label}: no advice. {why or f'No {engine.nouns.container} of it succeeded.'}"


def other_format(change: Change) -> str:
    """What to say of a step whose settings are in another language than the one asked for."""
    engine = change.engine
    return f"{change.label}: its settings are {engine.name}'s: use --format {engine.format}."


def how_to_get_settings(engines: Sequence[Engine], options: str = "") -> str:
    """The sentence that names the format of each engine."""
    formats = dict.fromkeys(
        f"--format {engine.format}{options}" for engine in engines if engine.format
    )
    return f"For the settings, use {listed(list(formats))}" if formats else ""
