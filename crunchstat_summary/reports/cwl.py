"""For each step that should change, the requirements to paste into its CWL tool."""

from ..engines import ARVADOS_NAMESPACE, CWL
from ..engines.change import Change, changes_of, comment, explanation, why_no_advice
from ..model.results import Results

# Each class of requirement, with its fields and their values.
Classes = dict[str, dict[str, int | float | str]]


def render(results: Results, trials: bool = False) -> str:
    """A YAML document for each change. What needs none is said in comments at the end."""
    documents, remarks = [], []
    for change in changes_of(results, trials):
        said = comment("#", explanation(change))
        if change.engine is not CWL:
            hint = (
                f"{change.name}: {change.engine.name} ran it: use --format {change.engine.format}."
            )
            remarks.append(comment("#", [hint]))
        elif yaml := snippet(change):
            where = "This is the workflow runner: the hint goes in the top-level workflow."
            documents.append(said + comment("#", [where] * change.is_runner) + yaml)
        else:
            remarks.append(said)
    remarks += (comment("#", [line]) for line in why_no_advice(results, CWL))
    caveat = comment("#", [CWL.reuse_caveat] if documents else [])
    return "\n".join(filter(None, [caveat, "---\n".join(documents), "#\n".join(remarks)]))


def classes_of(change: Change) -> Classes:
    """Each class that changes, whole, since CWL never merges two of them field by field."""
    classes: Classes = {}
    changing = {value.setting.section for value in change.changed}
    for value in change.values:
        if (section := value.setting.section) and section in changing:
            is_the_runners = change.is_runner and section == CWL.ram.section
            name = (CWL.runner_section if is_the_runners else None) or section
            classes.setdefault(name, {})[value.setting.name] = value.advised
    if CWL.keep_cache and CWL.keep_cache.section in classes and change.advice.keep_cache_in_ram:
        classes["arv:KeepCacheTypeRequirement"] = {"keepCacheType": "ram_cache"}
    if change.taken_trial:
        classes[CWL.retry] = {"memoryRetryMultiplier": change.taken_trial.retry_multiplier}
    return classes


def snippet(change: Change) -> str:
    """The YAML alone; empty where nothing changes, or where no constant would do."""
    classes = {} if change.advice.from_expression else classes_of(change)
    # As hints, Arvados's own classes don't stop other runners.
    hints = [name for name in classes if name.startswith("arv:")]
    requirements = [name for name in classes if name not in hints]
    lines = []
    for heading, names in (("requirements", requirements), ("hints", hints)):
        lines += [f"{heading}:"] if names else []
        for name in names:
            lines += [f"  {name}:", *(f"    {key}: {one}" for key, one in classes[name].items())]
    lines += ["$namespaces:", f'  arv: "{ARVADOS_NAMESPACE}"'] if hints else []
    return "".join(f"{line}\n" for line in lines)
