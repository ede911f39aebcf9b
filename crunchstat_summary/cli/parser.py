"""The parser and the types of option that the commands share."""

import argparse
import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from ..errors import UsageError
from ..units import parse_size
from ..untrusted import redact

Parsed = TypeVar("Parsed")


class Parser(argparse.ArgumentParser):
    """A parser with help of 80 columns, and errors of one line."""

    def __init__(self, name: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog=name,
            usage=f"%(prog)s {usage}",
            description=description,
            epilog=epilog,
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 26, 80),
            add_help=False,
        )

    def error(self, message: str) -> NoReturn:
        """Exit with status 2, without the usage text."""
        self.exit(2, f"{self.prog}: {redact(message)} (see --help)\n")


def checked(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    """`parse` as a type of option, whose UsageError becomes the parser's message."""

    def convert(text: str) -> Parsed:
        try:
            return parse(text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def positive(text: str) -> int:
    """A count of at least one."""
    if not re.fullmatch(r"\s*0*[1-9][0-9]{0,5}\s*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def ram_size(text: str) -> int:
    """The bytes of a request, such as `8G`."""
    if not (size := parse_size(text)):
        raise UsageError("a request can't be zero")
    return size
