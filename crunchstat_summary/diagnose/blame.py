"""Which of a program's errors ended it: not one that it survived, and not an effect of another."""

import math
from collections.abc import Sequence

from ..model.outcomes import MEMORY_KINDS, CauseKind
from . import phrases
from .causes import KILL
from .exits import signal_of
from .messages import STEP, Link, Message, ParsedOutput, Standing

# What a program seldom survives, and what brings on errors of every other kind.
EXHAUSTIONS: frozenset[CauseKind] = MEMORY_KINDS | {
    "disk_full",
    "gpu_memory",
    "shared_memory",
    "open_files",
    "threads",
}
# What a process that ran out of something leaves for the others to trip over.
SIDE_EFFECTS: tuple[CauseKind, ...] = ("bad_input", "crash", "missing_file")
_OFTEN_SURVIVED = ("missing_file", "missing_command", "network", "permission")
# A failed allocation can be the mere look of one of these.
_SHARPER_THAN_ALLOCATION = ("gpu_memory", "shared_memory", "heap", "threads")
_SIGNAL_KINDS = ("crash", "wrong_processor", "time_limit")
_SHELL_EXIT_CODES = (126, 127)

# How much ordinary work may lie between two errors, or between an error and the end.
_SAME_FAULT, CLOSE, _NEAR, _FAR = STEP - 1, 2 * STEP, 8 * STEP, 30 * STEP


def ending_error(reading: ParsedOutput, exit_code: int | None) -> Message | None:
    """The last error that the program didn't survive, followed back to what brought it on."""
    unsurvived = _without_afterthoughts(_unsurvived(reading, exit_code), exit_code)
    plain, doubtful, shrugged, echoes = (
        [message for message in unsurvived if message.standing == standing] for standing in Standing
    )
    if plain:
        return _root_or_doubt(_root(plain), doubtful or [echo for echo in echoes if echo.cause])
    if shrugged and not (doubtful and doubtful[-1].number > shrugged[-1].number):
        return _root(shrugged)
    if doubtful:
        return _best_of_last(doubtful)
    words = reading.last_words
    if words and reading.work - words.work <= STEP and not _is_sudden(exit_code):
        return words
    return echoes[0] if echoes else None


def is_effect(message: Message) -> bool:
    """Whether it may well be the mere effect of an error that was written elsewhere, or nowhere."""
    return _is_minor(message) or _misses_a_product(message)


def misses_a_command_in_passing(
    message: Message, messages: Sequence[Message], exit_code: int | None
) -> bool:
    """Whether the shell missed a command, though the exit code came from elsewhere."""
    if exit_code in _SHELL_EXIT_CODES or not phrases.NO_SUCH_COMMAND.match(message.text):
        return False
    later = (other for other in messages if other.number > message.number)
    return not any(phrases.SHELL_EXIT_CODE.search(other.text) for other in later)


def _without_afterthoughts(errors: list[Message], exit_code: int | None) -> list[Message]:
    """A script that has failed may go on to a command that is missing too, as to send a notice."""
    kept: list[Message] = []
    fault: Message | None = None
    for message in errors:
        follows_a_fault = fault and message.work - fault.work <= CLOSE
        if follows_a_fault and misses_a_command_in_passing(message, errors, exit_code):
            continue
        kept.append(message)
        if message.standing == Standing.PLAIN and not message.is_of_a_tool:
            fault = message
    return kept


def _unsurvived(reading: ParsedOutput, exit_code: int | None) -> list[Message]:
    """The errors that too little work followed to show that the program went on."""
    unsurvived: list[Message] = []
    next_error: Message | None = None
    for message in reversed(reading.messages):
        is_plain = message.standing == Standing.PLAIN
        # An error is in play for as long as those that it may have brought on are.
        effect = next_error if is_plain else None
        work_after = (effect.work if effect else reading.work) - message.work
        if work_after <= _most_work_after(message, exit_code, is_last=not effect):
            unsurvived.append(message)
            next_error = message if is_plain else next_error
    return unsurvived[::-1]


def _most_work_after(message: Message, exit_code: int | None, is_last: bool) -> float:
    is_plain = message.standing == Standing.PLAIN
    if is_plain and message.kind in EXHAUSTIONS:
        return math.inf
    if _is_sudden(exit_code):
        if message.kind in _SIGNAL_KINDS:
            return _FAR
        return _SAME_FAULT if is_plain and not _is_minor(message) else -1
    if message.standing == Standing.SHRUGGED:
        return 0
    if message.standing == Standing.DOUBTFUL:
        return CLOSE + STEP
    if message.kind in _OFTEN_SURVIVED and message.is_of_a_tool:
        return 0 if is_last and exit_code not in _SHELL_EXIT_CODES else STEP
    if message.is_exception and not message.is_logged:
        return math.inf
    return CLOSE if message.kind in _OFTEN_SURVIVED else _FAR


def _is_sudden(exit_code: int | None) -> bool:
    """Whether a signal struck, so that an error which ordinary work followed was not the end."""
    return signal_of(exit_code) not in (None, "SIGABRT", "SIGPIPE")


def _root_or_doubt(root: Message, doubtful: Sequence[Message]) -> Message:
    """A step's product is missing for a reason, which a line that only may be an error can give."""
    before = [message for message in doubtful if message.number < root.number]
    if is_effect(root) and before and root.work - before[-1].work <= CLOSE:
        return _best_of_last(before)
    return _best_of_last(doubtful) if _is_minor(root) and len(doubtful) > len(before) else root


def _best_of_last(doubtful: Sequence[Message]) -> Message:
    last = [message for message in doubtful if message.work == doubtful[-1].work]
    on_a_subject = [message for message in last if message.subject]
    negative = [message for message in last if phrases.DOUBT.search(message.text)]
    return on_a_subject[0] if on_a_subject else (negative or last)[-1]


def _root(errors: Sequence[Message]) -> Message:
    root = later = errors[-1]
    for earlier in reversed(errors[:-1]):
        if later.link and earlier.is_exception:
            is_root = root is later and _tells_more(earlier, later)
        else:
            is_root = _brought_on(earlier, root)
        root, later = earlier if is_root else root, earlier
    return root


def _tells_more(earlier: Message, later: Message) -> bool:
    """Whether an exception tells more than the one that is chained after it."""
    if not earlier.cause:
        return False
    if later.cause:
        is_deeper = earlier.kind in EXHAUSTIONS and later.kind not in EXHAUSTIONS
        return is_deeper and later.link != Link.EXPLAINS
    # Code often looks for a file or a module, and does without it.
    is_probe = earlier.kind in ("missing_file", "missing_command")
    return not (is_probe and later.link == Link.INTERRUPTS)


def _brought_on(earlier: Message, later: Message) -> bool:
    """Whether `later` is an effect of `earlier`, or a vaguer report of the same fault."""
    between = later.work - earlier.work
    if later.kind in EXHAUSTIONS:
        is_first = earlier.kind == later.kind or (
            later.cause is KILL and earlier.kind in EXHAUSTIONS
        )
        return between <= _SAME_FAULT and (is_first or earlier.kind in _SHARPER_THAN_ALLOCATION)
    if earlier.kind in EXHAUSTIONS:
        return between <= _FAR or not later.is_exception
    if _is_minor(earlier):
        return (_is_starved(later) and not between) or (_is_minor(later) and between <= STEP)
    if earlier.is_logged and between > _SAME_FAULT:
        return False
    if _is_minor(later):
        return True
    if later.kind == "missing_file" or _is_starved(later):
        return between <= _reach_of_absence(earlier, later)
    if later.kind == "crash" and not between:
        return True
    if later.kind:
        is_first = later.kind == earlier.kind or earlier.kind not in _OFTEN_SURVIVED
        return between <= _SAME_FAULT and earlier.kind is not None and is_first
    return between <= _reach_of_unknown(earlier, later)


def _reach_of_absence(earlier: Message, later: Message) -> int:
    """How long after an error a missing file or an empty pipe can be put down to it."""
    is_likely = _misses_a_product(later) or _is_starved(later)
    # "Can't load the reference" leaves it to the next line to say why.
    is_unknown = not earlier.kind and not earlier.is_exception
    if is_unknown and not _misses_a_product(later):
        if later.is_exception:
            return _SAME_FAULT if earlier.subject else -1
        if phrases.VAGUE.search(earlier.text):
            return -1
    is_doubted = earlier.kind in _OFTEN_SURVIVED and earlier.kind != later.kind
    return _NEAR if is_likely and not is_doubted else STEP + 1


def _reach_of_unknown(earlier: Message, later: Message) -> int:
    """How long after an error one of no known kind is about the same fault. The first says most."""
    is_plainer = later.subject and not (earlier.kind or earlier.subject or earlier.is_exception)
    if is_plainer and not phrases.PRODUCT.search(later.text):
        return -1
    has_class = later.is_exception and not phrases.PLAIN_CLASS.search(later.text)
    if has_class and earlier.kind in (None, *_OFTEN_SURVIVED):
        return 0 if earlier.is_exception and not later.link else -1
    if earlier.kind in _OFTEN_SURVIVED:
        return _SAME_FAULT if phrases.VAGUE.search(later.text) else 0
    return CLOSE + STEP if earlier.kind or earlier.subject else _SAME_FAULT


def _misses_a_product(message: Message) -> bool:
    return message.kind == "missing_file" and bool(phrases.PRODUCT.search(message.text))


def _is_starved(message: Message) -> bool:
    return message.kind in (None, "bad_input") and bool(phrases.EMPTY_STREAM.search(message.text))


def _is_minor(message: Message) -> bool:
    """Whether it is a file that the shell or a tool missed, which is seldom the first fault."""
    return message.kind == "missing_file" and message.is_of_a_tool
