import pytest

import crunchstat_summary as cs
from tests.support.runs import PRICES, WORKFLOW


@pytest.fixture(scope="module")
def genomics():
    return cs.summarize(WORKFLOW, instance_types=PRICES)
