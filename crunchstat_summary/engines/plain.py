"""Plain words, for work that no engine ran. Every format of settings can write its advice."""

from ..units import MIB, MINUTE, duration, in_mebibytes
from .engine import Engine, Nouns
from .settings import Setting


class Plain(Engine):
    """The engine of recorded commands, and of any runner that this release doesn't know."""

    key = "command"
    name = "Plain words"
    nouns = Nouns(container="job")
    cores = Setting("cores")
    ram = Setting("RAM", unit=MIB, write="{} MiB".format)
    tmp = Setting("temp space", unit=MIB, write="{} MiB".format)
    time_limit = Setting("the time limit", unit=MINUTE, write=lambda n: duration(n * MINUTE))

    def write_size(self, size_bytes: float) -> str:
        """In MiB, as its requests are."""
        return in_mebibytes(size_bytes)
