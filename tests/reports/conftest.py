import pytest

import crunchstat_summary as cs
from tests.support import pages
from tests.support.runs import PRICES, WORKFLOW


@pytest.fixture(scope="module")
def genomics():
    return cs.summarize(WORKFLOW, instance_types=PRICES)


@pytest.fixture(scope="module")
def browser():
    pages.require_chromium()
    with pages.chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens reports, and fails the test on any console message or request."""
    visitor = pages.Visitor(browser, tmp_path)
    yield visitor
    visitor.close()
    assert visitor.troubles == []
