import io
from dataclasses import replace
from datetime import timedelta

import pytest
from ldif import LDIFParser

import crunchstat_summary as cs
from testdata.generator import INSTANCE_TYPES, START, write_log
from tests.support.runs import LEAN, report_on

GLUE_2 = "GLUE2ServiceID=zzzzz,GLUE2GroupID=resource,o=glue"
GLUE_1 = "mds-vo-name=resource,o=grid"


def entries(report):
    text = report.render("ldif")
    assert max(map(len, text.splitlines())) <= 76
    return dict(LDIFParser(io.BytesIO(text.encode("ascii"))).parse())


def test_each_queue_has_its_three_entries(tmp_path):
    late = LEAN.but(name="late", start=START + timedelta(seconds=300), wait=301.4)
    found = entries(report_on(tmp_path, LEAN, late, at=START + timedelta(seconds=100)))
    state = {
        "GlueCEStateRunningJobs": ["1"],
        "GlueCEStateWaitingJobs": ["1"],
        "GlueCEStateTotalJobs": ["2"],
        "GlueCEStateEstimatedResponseTime": ["181"],
        "GlueCEStateWorstResponseTime": ["301"],
    }
    assert found == {
        f"GLUE2ShareID=m5.large_unknown_zzzzz,{GLUE_2}": {
            "GLUE2ComputingShareRunningJobs": ["1"],
            "GLUE2ComputingShareWaitingJobs": ["1"],
            "GLUE2ComputingShareTotalJobs": ["2"],
            "GLUE2ComputingShareEstimatedAverageWaitingTime": ["181"],
            "GLUE2ComputingShareEstimatedWorstWaitingTime": ["301"],
        },
        f"GlueVOViewLocalID=unknown,GlueCEUniqueID=zzzzz/m5.large,{GLUE_1}": state,
        f"GlueCEUniqueID=zzzzz/m5.large,{GLUE_1}": state,
    }


@pytest.mark.parametrize(
    ("queue", "escaped"),
    [
        ('a,o=evil+b;"c"<d>\\', 'a\\,o\\=evil\\+b\\;\\"c\\"\\<d\\>\\\\'),
        ("größe" * 30, "größe" * 30),
        ("a\ndn: b", "a dn: b"),
    ],
)
def test_a_name_stays_one_value(tmp_path, queue, escaped):
    node = replace(INSTANCE_TYPES["m5.large"], provider_type=queue)
    found = entries(report_on(tmp_path, LEAN.but(instance=node)))
    assert len(found) == 3
    assert f"GlueCEUniqueID=zzzzz/{escaped},{GLUE_1}" in found


def test_an_unknown_wait_is_0_and_an_unknown_count_is_left_out(tmp_path):
    found = entries(cs.summarize(write_log(tmp_path / "log", LEAN)))
    assert found[f"GlueCEUniqueID=unknown/default,{GLUE_1}"] == {
        "GlueCEStateRunningJobs": ["1"],
        "GlueCEStateEstimatedResponseTime": ["0"],
        "GlueCEStateWorstResponseTime": ["0"],
    }
