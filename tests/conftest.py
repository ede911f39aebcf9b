from typing import NamedTuple

import pytest

from crunchstat_summary.command import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run the command in this process."""

    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capsys.readouterr())

    return run


def pytest_addoption(parser):
    parser.addoption("--update-gold", action="store_true", help="rewrite the expected files")


@pytest.fixture
def gold(request):
    """Check that a committed file holds this text."""

    def check(path, text):
        if request.config.getoption("--update-gold"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8"), "if intended, run pytest --update-gold"

    return check
