"""Which tags of a Nextflow trace are samples. All but the last test's traces are made up."""

import io

import pytest

import crunchstat_summary as cs
from tests.support.runs import ROOT, prose

REAL_TRACES = ROOT.parent / "shared/nextflow/traces"
AB = ["A", "B"]


def report_of(**tags_by_process):
    rows = ["name\tstatus\texit\trealtime\tcpus"] + [
        f"{process} ({tag})\tCOMPLETED\t0\t1h\t1"
        for process, tags in tags_by_process.items()
        for tag in tags
    ]
    return cs.summarize(io.BytesIO("\n".join([*rows, ""]).encode()), rates="cpu=1")


@pytest.mark.parametrize(
    ("others", "owners"),
    [
        (["A-1", "A-2", "B-3"], ["A", "A", "B"]),
        (["A_L001", "B_L001"], AB),
        (["A_chr1", "A_chr2"], ["A", "A"]),
        (["A.sorted", "B.sorted"], AB),
        (["FASTQC on A", "FASTQC on B"], AB),
        (["chr1_1-900", "chr2:5-80", "chrUn_KI270302v1"], [None] * 3),
        (["1", "2", "X"], [None] * 3),
        (["FW", "RV"], [None] * 2),
        (["genome.fa", "known.vcf.gz"], [None] * 2),
        (["Homo_sapiens"], [None]),
        (["Building the plots"], [None]),
        (["k21", "k33"], [None] * 2),
        (["A_vs_B"], [None]),
    ],
)
def test_other_tags_belong_to_a_sample_or_to_none(others, owners):
    report = report_of(ALIGN=AB, SORT=AB, OTHER=others)
    assert [task.sample for task in report.containers if task.step == "OTHER"] == owners
    assert "2 of 2 samples finished" in prose(report.render())


@pytest.mark.parametrize(
    ("tags", "samples"),
    [
        ({"TRIM": ["A-1", "B-2"], "QC": ["A-1", "B-2"], "MERGE": ["A"]}, AB),
        ({"TRIM": ["A-1", "B-1"], "QC": ["A-1", "B-1"], "BED": ["exome"]}, AB),
        ({"TRIM": ["wt", "wt_2"], "QC": ["wt", "wt_2"]}, ["wt", "wt_2"]),
        ({"TRIM": ["s_1", "s_2"], "QC": ["s_1", "s_2"]}, ["s_1", "s_2"]),
        ({"TRIM": ["101", "102"]}, ["101", "102"]),
        ({"TRIM": ["A"], "ALIGN": ["A"], "SORT": ["A"], "INDEX": ["ref"]}, ["A"]),
        ({"SPLIT": ["chr1", "chr2"], "CALL": ["chr1", "chr2"]}, []),
        ({"FAIDX": ["hg38"], "DICT": ["hg38"], "INDEX": ["hg38"]}, []),
        ({"TRIM": AB, "ASSEMBLE": ["k21", "k33"]}, []),
        ({"PLOT": ["final"]}, []),
    ],
)
def test_the_samples_are_those_that_pass_through_most_processes_or_else_none(tags, samples):
    assert [sample.name for sample in report_of(**tags).samples] == samples


@pytest.mark.parametrize(
    ("others", "cost"), [(["chr1", "chr2"], 2), (["1", "2"], None), (["A_vs_B"], None)]
)
def test_work_that_grows_with_the_samples_is_not_taken_for_shared(others, cost):
    assert report_of(ALIGN=AB, SORT=AB, OTHER=others).workflow.cost_per_sample == cost


@pytest.mark.skipif(not REAL_TRACES.is_dir(), reason="the real traces are not on this machine")
@pytest.mark.parametrize(
    ("trace", "samples"),
    [
        ("qbic-sarek-chc2111.txt", 4),
        ("qbic-sarek-intervals10.txt", 10),
        ("qbic-sarek-spark.txt", 10),
        ("reeve-example.txt", 2),
        ("glasgow-nanoseq.csv", 6),
        ("isciii-sarscov2.txt", 3),
        ("isciii-gmi.txt", 0),
        ("paintor.txt", 0),
        ("scisoseq.txt", 0),
    ],
)
def test_real_traces_have_their_true_number_of_samples(trace, samples):
    assert len(cs.summarize(REAL_TRACES / trace).samples) == samples
