"""Programs that were written for the Arvados tool's `reader` and `summarizer`."""

import io
import logging
import re
from unittest import mock

import pytest

import crunchstat_summary as cs
from crunchstat_summary.reader import CollectionReader, StubReader
from crunchstat_summary.summarizer import (
    CollectionSummarizer,
    ContainerRequestSummarizer,
    NewSummarizer,
    Summarizer,
)
from testdata.generator import GiB, Step, files, interleaved_lines, lines, workflow, write_log
from tests.support.runs import LEAN

OVERSIZED = LEAN.but(name="align", vcpus=8, ram=24 * GiB)
STEP = Step(OVERSIZED)
RUN = workflow(STEP, LEAN.but(name="sort", wait=30), interval=60)
LINES = list(interleaved_lines(LEAN))


def ran(summarizer):
    summarizer.run()
    return summarizer


def sdk(**options):
    import arvados

    return arvados.api("v1", num_retries=0, **options)


def record_of(cluster, step):
    return cluster.tables["container_requests"][step.uuid]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Summarizer(StubReader(LINES)),
        lambda: Summarizer(logdata=StubReader(fh=io.StringIO("".join(LINES))), threads=4),
        lambda: Summarizer(reader=StubReader(lines=(line.rstrip() for line in LINES))),
        lambda: Summarizer(LINES),
    ],
)
def test_lines_give_the_report_of_the_same_file(tmp_path, make):
    expected = cs.summarize(write_log(tmp_path / "container.txt", LEAN)).render("text")
    assert ran(make()).text_report() == expected


def test_a_last_line_that_is_cut_is_not_taken_for_a_sample(caplog):
    stats = "".join(lines(LEAN))
    cut = stats[: stats.rindex(" cpus") + len(" cpus")]
    summarizer = ran(Summarizer(StubReader(io.StringIO(cut))))
    assert summarizer.job_tot["cpu"]["user+sys"] == pytest.approx(1.6 * 570)
    assert "ends in the middle of a line" in caplog.text


def test_the_tables_give_zero_for_what_is_missing():
    summarizer = ran(Summarizer(StubReader(LINES), "align", uuid="zzzzz-xvhdp-000000000000000"))
    assert summarizer.stats_max["mem"]["rss"] == 3 * GiB
    assert summarizer.stats_max["cpu"]["user+sys__rate"] == pytest.approx(1.6)
    assert summarizer.job_tot["cpu"]["user+sys"] == pytest.approx(960)
    assert summarizer.job_tot["time"] == summarizer.stats_max["time"] == {"elapsed": 600}
    assert summarizer.job_tot["mem"]["rss"] == summarizer.stats_max["gpu"]["used"] == 0
    assert summarizer.long_label() == "align (zzzzz-xvhdp-000000000000000)"
    assert summarizer.elapsed_time() == "10m 0s"


@pytest.mark.parametrize("text", [[], ["not a log\n"]])
def test_what_is_no_log_gives_no_report_and_a_warning(caplog, text):
    summarizer = ran(Summarizer(StubReader(text), label="align"))
    assert summarizer.text_report() == "(no report generated)\n"
    assert (summarizer.elapsed_time(), list(summarizer._recommend_gen(str))) == ("", [])
    assert "align" in caplog.text
    assert "<html" in summarizer.html_report()


def test_a_program_s_own_reader_is_entered_and_asked_for_its_node():
    class Reader(io.StringIO):
        def node_info(self):
            return LEAN.node.entry()

    reader = Reader("".join(LINES))
    assert "# Assigned instance type: m5.large\n" in ran(Summarizer(reader)).text_report()
    assert reader.closed


def test_a_collection_reader_gives_the_stat_lines(serve):
    serve(STEP, block_size=1000)
    with CollectionReader(STEP.log_uuid) as reader:
        assert list(reader) == [*lines(OVERSIZED), *lines(OVERSIZED, "arv-mount.txt")]
        assert reader.node_info() == OVERSIZED.node.entry()


def test_a_collection_is_summarized_as_the_command_does(serve, command):
    serve(STEP)
    expected = command(STEP.log_uuid).out
    assert "# Requested CPU cores: 8" in expected
    for summarizer in (
        CollectionSummarizer(STEP.log_uuid),
        NewSummarizer(STEP.log_uuid),
        Summarizer(CollectionReader(STEP.log_uuid, api_client=sdk())),
    ):
        assert ran(summarizer).text_report() == expected
        assert summarizer.label == STEP.log_uuid


def test_a_request_s_report_is_its_block_without_the_empty_line(serve, command):
    summarizer = ContainerRequestSummarizer(record_of(serve(RUN), STEP))
    assert summarizer.long_label() == f"align ({STEP.uuid})"
    report = ran(summarizer).text_report()
    assert report + "\n" == command("--job", STEP.uuid).out
    notes = re.findall("#!! (.*)", report)
    assert notes
    assert list(summarizer._recommend_gen("<{}>".format)) == [f"<{note}>" for note in notes]


def test_a_retried_request_gives_the_figures_of_its_last_attempt(serve):
    first = LEAN.but(ending="preempted", preemptible=True, seconds=300)
    step = Step([first, first.retry(seconds=600)])
    serve(step)
    summarizer = ran(ContainerRequestSummarizer(record={"uuid": step.uuid}))
    assert re.findall("Elapsed time: (.*)", summarizer.text_report()) == ["10m 0s"]


def test_a_tree_is_summarized_as_the_command_does(serve, command):
    cluster = serve(RUN)
    expected = command("--job", RUN.uuid).out
    assert re.findall(r"(?:\A|\n\n)### Summary for (\w+)", expected) == [
        "workflow",
        "align",
        "sort",
    ]
    assert expected.endswith("\n\n")
    for source in (RUN.uuid, RUN.last.container_uuid, record_of(cluster, RUN)):
        summarizer = ran(NewSummarizer(source, threads=2))
        assert (summarizer.label, summarizer.text_report()) == ("workflow", expected)
    assert f"for mine ({RUN.uuid})" in ran(NewSummarizer(RUN.uuid, label="mine")).text_report()
    assert "###" not in ran(NewSummarizer(RUN.uuid, skip_child_jobs=True)).text_report()


def test_the_client_that_is_passed_is_used(serve):
    first = serve(RUN)
    api = sdk()
    second = serve()
    assert ran(NewSummarizer(RUN.uuid, arv=api)).text_report().count("###") == 3
    assert ran(NewSummarizer(RUN.uuid, arv=api.localapi())).text_report().count("###") == 3
    assert ran(ContainerRequestSummarizer(record_of(first, STEP), arv=api)).job_tot["cpu"]
    assert not second.counts


def test_nothing_is_asked_before_run(serve):
    cluster, unknown = serve(RUN), "zzzzz-4zz18-000000000000000"
    ContainerRequestSummarizer(record_of(cluster, STEP))
    record = {"uuid": unknown.replace("4zz18", "xvhdp")}
    summarizers = [
        NewSummarizer(unknown),
        NewSummarizer(record),
        ContainerRequestSummarizer(record),
    ]
    assert not cluster.counts
    for summarizer in summarizers:
        with pytest.raises(cs.SourceError, match="-000000000000000: "):
            summarizer.run()


@pytest.mark.parametrize("kind", ["config", "container_requests.get", "containers.list"])
def test_a_look_up_that_fails_is_done_without(serve, caplog, kind):
    import arvados.collection

    cluster, api = serve(STEP), sdk()
    collection = arvados.collection.Collection(STEP.log_uuid, api_client=api)
    del api.localapi()._cached_config
    cluster.refusals[kind] = 503
    record = {"uuid": STEP.uuid, "container_uuid": OVERSIZED.container_uuid, "state": "Final"}
    with caplog.at_level(logging.DEBUG, "crunchstat_summary"):
        summarizer = ContainerRequestSummarizer(record, "align", api, collection)
        assert "# Requested RAM: 24576.00MB" in ran(summarizer).text_report()
    assert cluster.statuses[503] == 1
    assert not caplog.records


@pytest.mark.parametrize("api", [mock.MagicMock(), None], ids=["a mock", "no client"])
def test_the_mocks_of_the_runner_s_unit_test_will_do(caplog, api):
    texts = files(OVERSIZED)
    swapped = {"crunchstat.txt": texts["arv-mount.txt"], "arv-mount.txt": texts["crunchstat.txt"]}

    class Collection:
        def __iter__(self):
            return iter([*swapped, "stderr.txt"])

        def open(self, name, mode):
            return io.StringIO(swapped[name]) if name in swapped else None

    record = {
        "uuid": "zzzzz-xvhdp-zzzzzzzzzzzzzzz",
        "container_uuid": "zzzzz-8i9sb-zzzzzzzzzzzzzzz",
        "state": "Final",
        "log_uuid": "zzzzz-4zz18-zzzzzzzzzzzzzz1",
        "properties": {},
    }
    summarizer = ContainerRequestSummarizer(
        record, collection_object=Collection(), label="testjob", arv=api
    )
    assert ran(summarizer).job_tot["cpu"]["user+sys"] == pytest.approx(960)
    assert "testjob" in summarizer.html_report()
    assert all(note.startswith("testjob ") for note in summarizer._recommend_gen(str))
    assert not caplog.records
