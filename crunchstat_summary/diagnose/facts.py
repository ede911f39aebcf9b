"""What a runner knows of how a container ended. It gives no verdict but its scheduler's."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from ..model.container import Container

ReadLines = Callable[[], Sequence[str]]


class Facts(Struct, frozen=True, kw_only=True, eq=False):
    """The evidence on one container, beside its figures. No report keeps any of it.

    The container has the exit code, the request and the peak. Its `outcome`, `cause` and
    `cause_kind` hold what its scheduler recorded. A plain `failed` with no cause leaves it all to
    the diagnosis, and a `cause_kind` is believed.
    """

    container: Container
    # The ends of what it wrote. They are only read where they matter.
    stderr: ReadLines = tuple
    stdout: ReadLines = tuple
    status_lines: Sequence[str] = ()  # what it, or its scheduler, put on record about the error
    runner_error: str | None = None  # the runner's own complaint, redacted, to follow the cause
    command: Sequence[str] = ()
    environment: Mapping[str, str] = {}
    usual_heap_share: float | None = None  # of the request, that its engine's scripts make `-Xmx`
    was_asked_to_stop: bool = True  # if it was cancelled: by a person, a limit or the run's end
    # Whether its peak covers its last moments, so that a low one speaks against a lack of memory.
    is_watched_to_its_end: bool = False
    last_retry: Container | None = None  # the final attempt at the same work, if that is another
    # What its series show, if it has any.
    series_show_kill: bool = False
    series_show_full_disk: bool = False
    series_show_filling_disk: bool = False  # it was full near the end, or was about to be

    def __repr__(self) -> str:
        return f"Facts({self.container!r}, ...)"  # without its secrets
