"""crunch-run.txt: the phases of a container's life, and how it ended."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, field

from ....untrusted import clean
from ...values import instant
from .blocks import MAX_LINE_BYTES, Blocks
from .grammar import split_prefix, tidied

MAX_PRICE_CHANGES = 10_000
_MOST_FOREIGN_LINES = 100_000  # before its first own one
_NOT_A_LIFECYCLE = "it has no line from crunch-run"
_NUMBER = r"\d{1,20}"
_STOP = r"arv-mount\ exited\ while\ .*|caught\ signal:\ .*|stopping\ container(?=;|$)"
_MESSAGE = re.compile(
    rf"""
      (?P<launched>crunch-run\ .*started$)
    | (?P<executing>Executing\ container:?\ '?(?P<uuid>[0-9a-z]{{5}}-[0-9a-z]{{5}}-[0-9a-z]{{15}})?)
    | (?P<on_host>Executing\ on\ host\ '(?P<host>[^']{{1,255}})')
    | (?P<price_change>Instance\ price\ changed\ to\ (?P<price>{_NUMBER}(?:\.\d*)?(?:e[+-]\d\d)?)
        \ at\ (?P<day>\S+)\ (?P<clock>\S+)\ (?P<zone_hours>[+-]\d\d)(?P<zone_minutes>\d\d))
    | (?P<starting>Starting\ (?:Docker\ )?container\b)
    | (?P<memory_warning>Container\ using\ over\ \d+%\ of\ memory\ \(rss
        \ (?P<used>{_NUMBER})/(?P<allowed>{_NUMBER})\ bytes)
    | (?P<maximum>Maximum\ container\ memory\ (?P<field>rss|swap|pgmajfault)\ usage\ was
        \ (?:\d+%,\ )?(?P<peak>{_NUMBER})(?:/(?P<limit>{_NUMBER}))?\ (?:bytes|faults))
    | (?P<spot_notice>Cloud\ provider\ scheduled\ instance\ )
    | (?P<timed_out>maximum\ run\ time\ exceeded)
    | (?P<stopped>{_STOP})
    | (?P<exited>Container\ exited\ with\ (?:status\ code|code:)\ (?P<code>-?\d{{1,10}}))
    | (?P<error>error\ in\ \w+:\ .*)
    | (?P<closed>(?:Complete|Cancelled)$)
    """,
    re.VERBOSE,
)
_START_OF_EXIT_CODE = re.compile(rb" code:? (?:[1-9]|1\d|2[0-5])$")  # they run up to 255


class Lifecycle(Struct):
    """What the lines of crunch-run have said so far."""

    uuid: str | None = None
    host: str | None = None
    launched_at: datetime | None = None
    billed_from: datetime | None = None
    started_at: datetime | None = None
    exited_at: datetime | None = None
    preempted_at: datetime | None = None
    near_limit_at: datetime | None = None  # of the last warning on memory
    last_line_at: datetime | None = None
    state: str | None = None
    exit_code: int | None = None
    preempted: bool = False
    timed_out: bool = False
    stop_message: str | None = None
    error: str | None = None
    peaks: dict[str, int] = field(default_factory=dict)
    ram_limit_bytes: int | None = None
    prices: list[tuple[datetime, float]] = field(default_factory=list)
    lines: int = 0

    def add(self, line: bytes) -> None:
        """Take in what one line says."""
        prefix, message = split_prefix(line[:MAX_LINE_BYTES])
        at, found = _time(prefix), _MESSAGE.match(message.decode(errors="replace"))
        if at and (not self.last_line_at or at > self.last_line_at):
            self.last_line_at = at
        if at or found:
            self.lines += 1
        if found:
            self._note(found, at)

    def _note(self, found: re.Match[str], at: datetime | None) -> None:
        match found.lastgroup:
            case "launched":
                self.launched_at = self.launched_at or at
                self._forget_ending()
            case "executing":
                self.uuid, self.billed_from = found["uuid"], self.billed_from or at
            case "on_host":
                self.host = clean(found["host"])
            case "price_change" if len(self.prices) < MAX_PRICE_CHANGES:
                since = found.expand(r"\g<day>T\g<clock>\g<zone_hours>:\g<zone_minutes>")
                if due := instant(since):
                    self.prices.append((due, float(found["price"])))
            case "starting":
                self.started_at = self.started_at or at
            case "memory_warning":
                self._note_peak("rss", found["used"], found["allowed"])
                self.near_limit_at = at
            case "maximum":
                self._note_peak(found["field"], found["peak"], found["limit"])
            case "spot_notice":
                self.preempted, self.preempted_at = True, self.preempted_at or at
            case "timed_out":
                self.timed_out = True
            case "stopped":
                self.stop_message = self.stop_message or clean(found[0])
            case "exited":
                self.exit_code, self.exited_at = int(found["code"]), at
            case "error":
                self.error = self.error or clean(found[0])
            case "closed":
                self.state = found[0]

    def _forget_ending(self) -> None:
        """In attempts that were joined, as `arvados-client logs` does, the last one's counts."""
        self.state = self.exit_code = self.exited_at = self.preempted_at = None
        self.stop_message = self.error = None
        self.preempted = self.timed_out = False

    def _note_peak(self, name: str, peak: str, limit: str | None) -> None:
        self.peaks[name] = max(int(peak), self.peaks.get(name, 0))
        if name == "rss" and limit and int(limit):
            self.ram_limit_bytes = int(limit)


def _time(prefix: re.Match[bytes]) -> datetime | None:
    if not prefix["time"]:
        return None
    return instant(prefix[0][prefix.start("time") :].decode(errors="replace"))


def event_of(message: str) -> str | None:
    """What a message tells of, such as `starting` or `exited`, if it is one of crunch-run's."""
    found = _MESSAGE.match(message)
    return found.lastgroup if found else None


def is_stop_message(text: str) -> bool:
    """Whether it begins with crunch-run's word that it stopped the container itself."""
    return bool(re.match(_STOP, text))


def may_be_cut(last_line: bytes) -> bool:
    """Without its line end, "exited with status code 1" may have been "...137"."""
    return bool(_START_OF_EXIT_CODE.search(tidied(last_line)))


def read_lifecycle(chunks: Iterable[bytes]) -> tuple[Lifecycle, str | None]:
    """What the file says, and why it stopped early if it did."""
    blocks, lifecycle, is_blank = Blocks(chunks), Lifecycle(), True
    foreign_lines = 0
    for block in blocks:
        is_blank = is_blank and block.isspace()
        for line in filter(None, block.split(b"\n")):
            lifecycle.add(line)
            if not lifecycle.lines and (foreign_lines := foreign_lines + 1) > _MOST_FOREIGN_LINES:
                return lifecycle, _NOT_A_LIFECYCLE
    if not may_be_cut(blocks.tail):
        lifecycle.add(blocks.tail)
    if not (lifecycle.lines or blocks.fault) and (blocks.tail.strip() or not is_blank):
        return lifecycle, _NOT_A_LIFECYCLE
    return lifecycle, blocks.fault
