"""The rest of a log collection: the machine, the request, the lifecycle and the attempts."""

import json
import shutil
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from testdata.generator import Attempt, GiB, MiB, files, write_collection
from testdata.generator.logs import write_files
from tests.support.lines import at, figures, steady

RUN = Attempt(seconds=60, fuse_ops=(), setup=12, upload=5, wait=90)
NODE = {"ProviderType": "x9.large", "VCPUs": 2, "RAM": 8 * GiB, "Price": 0.36}
KILLED = "Container exited with status code 137 (signal 9, SIGKILL)"
NOTICE = "Cloud provider scheduled instance terminate at 2026-03-02T08:03:00Z"


@pytest.fixture
def read(tmp_path):
    """RUN's collection, with some files replaced, or removed by None."""

    def read(replaced=(), run=RUN, **options):
        for name, content in (files(run) | dict(replaced)).items():
            if content is not None:
                text = content if isinstance(content, str | bytes) else json.dumps(content)
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (container,) = cs.summarize(tmp_path, **options).containers
        return container

    return read


def ending(*messages):
    return {"crunch-run.txt": at(0, "Starting container") + "".join(at(60, m) for m in messages)}


def test_a_whole_collection(read):
    found = read()
    assert (found.uuid, found.host) == (RUN.container_uuid, "compute1")
    assert (found.state, found.exit_code, found.outcome) == ("Complete", 0, "succeeded")
    times = (found.queued_at, found.started_at, found.finished_at)
    assert times == (RUN.queued_at, RUN.start, RUN.finished_at)
    assert (found.wait_seconds, found.setup_seconds, found.run_seconds) == (90, 12, 65)
    assert (found.vcpus_requested, found.ram_requested_bytes) == (2, 4 * GiB)
    assert (found.cost, found.cost_is_estimate) == (pytest.approx(RUN.cost), True)
    assert found.log_bytes == sum(map(len, files(RUN).values()))
    assert (found.partial, found.warnings) == (False, [])


def test_hoststat_and_the_command_s_output_are_never_mixed_in(read):
    loud = "".join(steady(600, cores=12, rss=50 * GiB))
    found = read(dict.fromkeys(["hoststat.txt", "stdout.txt", "stderr.txt", "notes.txt"], loud))
    assert (found.cpu_seconds, found.memory_peak_bytes, found.tasks) == (60, GiB, 1)


GPU = {"Stack": "cuda", "DriverVersion": "12.0", "HardwareTarget": "9.0", "DeviceCount": 1}


@pytest.mark.parametrize(
    ("node", "gpus"),
    [
        (NODE | {"GPU": {"Stack": "", "DeviceCount": 0}}, None),
        (NODE | {"GPU": GPU}, 1),
        (NODE | {"CUDA": {"DriverVersion": "11", "HardwareCapability": "7", "DeviceCount": 2}}, 2),
        (NODE | {"Name": "large", "Scratch": 10**9}, None),
        ({key.lower(): str(value) for key, value in NODE.items()}, None),
        (NODE | {"RAM": "8GiB"}, None),
        (json.dumps(NODE, indent=1).replace("\n", "\r\n").encode("utf-16"), None),
        (json.dumps(NODE).encode("utf-8-sig"), None),
    ],
)
def test_a_cloud_s_node(read, node, gpus):
    found = read({"node.json": node})
    machine = found.instance
    assert (found.instance_type, machine.vcpus, machine.ram_bytes) == ("x9.large", 2, 8 * GiB)
    assert (machine.gpu and machine.gpu.devices) == gpus
    assert (found.cost, found.warnings) == (pytest.approx(0.0077), [])


def test_json_with_a_comment_is_refused_by_its_line(read):
    found = read({"node.json": f"\n// saved\n{json.dumps(NODE)}"})
    assert (found.instance, found.partial) == (None, False)
    assert found.warnings == [
        "node.json can't be read: it is not valid JSON (line 2: Expecting value)"
    ]


@pytest.mark.parametrize(
    ("node", "ram"),
    [
        (None, None),
        ("", None),
        ("null\n", None),
        ({"uuid": "zzzzz-7ekkf-000000000000001", "hostname": "n7", "properties": {}}, None),
        ({"hostname": "n7", "slot_number": 7, "properties": {"total_ram_mb": 1000}}, 1000 * MiB),
    ],
)
def test_a_node_that_is_no_cloud_s_has_no_price(read, node, ram):
    found = read({"node.json": node})
    assert (found.instance and found.instance.ram_bytes) == ram
    assert (found.instance_type, found.cost, found.warnings) == (None, None, [])


@pytest.mark.parametrize("price", [-1, "cheap", "0,36", [1], True, float("nan"), 1e999])
def test_an_unreadable_price_is_unknown_and_says_so(read, price):
    found = read({"node.json": NODE | {"Price": price}})
    assert (found.instance_type, found.cost, found.partial) == ("x9.large", None, False)
    assert ["Price" in warning for warning in found.warnings] == [True]


UNREADABLE = ['{"VCPUs": 2, "RA', "[1]", "<html>404</html>", b"\xff\x00\x01", "[" * 10**5]
UNREADABLE += ["{" + piece * 10**5 for piece in ('\\"', "/* ")]


@pytest.mark.parametrize("content", UNREADABLE, ids=range(len(UNREADABLE)))
@pytest.mark.parametrize(
    ("name", "lost", "kept"),
    [("node.json", "cost", "vcpus_requested"), ("container.json", "vcpus_requested", "cost")],
)
def test_unreadable_json_costs_only_the_figures_that_need_it(read, content, name, lost, kept):
    found = read({name: content})
    assert (getattr(found, lost), bool(getattr(found, kept))) == (None, True)
    assert (found.cpu_seconds, found.outcome, found.partial) == (60, "succeeded", False)
    assert [warning.startswith(f"{name} can't be read") for warning in found.warnings] == [True]


@pytest.mark.parametrize(
    ("messages", "outcome", "code"),
    [
        (["Container exited with status code 0", "Complete"], "succeeded", 0),
        (["Container exited with code: 0", "Complete"], "succeeded", 0),
        (["Container exited with status code 0"], "unknown", 0),
        (["Container exited with status code 1", "Complete"], "failed", 1),
        (["Container exited with status code 229 (signal 101)", "Complete"], "failed", 229),
        ([KILLED, "Complete"], "failed", 137),
        (["maximum run time exceeded. Stopping container.", "Cancelled"], "timed_out", None),
        (["caught signal: terminated", "stopping container", "Cancelled"], "cancelled", None),
        (["error in Run: no such image", "Cancelled"], "cancelled", None),
        ([NOTICE], "preempted", None),
        ([NOTICE, "caught signal: terminated", KILLED, "Cancelled"], "preempted", 137),
        ([NOTICE, "Container exited with status code 0", "Complete"], "succeeded", 0),
        (["Checking for spot instance interruptions every 5s"], "unknown", None),
        (["Spot instance interruption check was inconclusive: timeout"], "unknown", None),
    ],
)
def test_endings(read, messages, outcome, code):
    found = read(ending(*messages))
    assert (found.outcome, found.exit_code) == (outcome, code)
    assert found.partial == (messages[-1] not in ("Complete", "Cancelled", NOTICE))


@pytest.mark.parametrize("request_is_logged", [True, False])
@pytest.mark.parametrize(
    ("peak", "messages", "outcome"),
    [
        (900, [KILLED, "Complete"], "out_of_memory"),
        (899, [KILLED, "Complete"], "failed"),
        (990, ["Container exited with code: 137", "Complete"], "out_of_memory"),
        (990, [KILLED, "error in CaptureOutput: no file", "Cancelled"], "out_of_memory"),
        (950, ["Container exited with status code 1", "Complete"], "failed"),
        (990, ["stopping container", KILLED, "error in Run: stopped", "Cancelled"], "cancelled"),
        (990, ["arv-mount exited while container is still running.", KILLED], "cancelled"),
        (990, ["maximum run time exceeded. Stopping container.", KILLED], "timed_out"),
    ],
)
def test_out_of_memory(read, peak, messages, outcome, request_is_logged):
    record = {"runtime_constraints": {"ram": 1000 * MiB}} if request_is_logged else None
    replaced = {"crunchstat.txt": "".join(steady(rss=peak * MiB)), "container.json": record}
    options = {} if request_is_logged else {"ram": "1000M"}
    assert read(replaced | ending(*messages), **options).outcome == outcome


def test_an_exit_code_that_may_be_cut_is_unknown(read):
    cut = ending(KILLED)["crunch-run.txt"].partition("37 (")[0]
    assert read({"crunch-run.txt": cut}).exit_code is None


@pytest.mark.parametrize(
    ("message", "peak"),
    [
        (f"Maximum container memory rss usage was 75%, {3 * GiB}/{4 * GiB} bytes", 3 * GiB),
        (f"Maximum container memory rss usage was {3 * GiB} bytes", 3 * GiB),
        (f"Container using over 90% of memory (rss {4 * GiB - 9}/{4 * GiB} bytes)", 4 * GiB - 9),
        ("Maximum container memory rss usage was 0%, 5/4294967296 bytes", GiB),
        (f"Maximum container memory cache usage was {3 * GiB} bytes", GiB),
        (f"Maximum keepstore memory rss usage was {3 * GiB} bytes", GiB),
    ],
)
def test_the_finer_memory_peak(read, message, peak):
    found = read(ending(message))
    assert (found.memory_peak_bytes, found.metrics["mem"]["rss"].max) == (peak, GiB)


@pytest.mark.parametrize(
    "prices", [((-4000, 0.05),), ((-4000, 0.05), (30, 0.5)), ((20, 0.01), (40, 2.0))]
)
def test_price_changes(read, prices):
    run = RUN.but(preemptible=True, spot_prices=prices)
    assert read(run=run).cost == pytest.approx(run.cost)


def test_older_wording(read):
    uuid = "zzzzz-dz642-0123456789abcde"
    lines = [at(-7, f"Executing container '{uuid}' using docker runtime")]
    lines += [at(0, "Starting Docker container id 'abc'"), at(60, "Complete")]
    found = read({"crunch-run.txt": "".join(lines), "container.json": None})
    assert (found.uuid, found.setup_seconds, found.run_seconds) == (uuid, 7, 60)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_collection_saved_on_windows(tmp_path, encoding):
    for name, text in files(RUN).items():
        (tmp_path / name.upper()).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert figures(tmp_path) == figures(write_collection(tmp_path / "clean", RUN))


def test_a_container_that_failed_in_setup(read):
    only = dict.fromkeys(files(RUN)) | {"crunch-run.txt": at(0, "error in Run: no image")}
    only["crunch-run.txt"] += at(1, "Cancelled")
    found = read(only)
    assert (found.outcome, found.cpu_seconds, found.partial) == ("cancelled", None, False)
    assert found.cause == "it never started; error in Run: no image"


def test_samples_that_stop_long_before_the_exit(read):
    found = read({"crunchstat.txt": "".join(steady(30))}, RUN.but(seconds=600))
    assert found.warnings == ["the samples stop before the container's end"]


@pytest.mark.parametrize("name", ["crunchstat.txt", "arv-mount.txt", "crunch-run.txt"])
def test_a_log_that_holds_something_else_makes_the_result_partial(read, name):
    found = read({name: "<html>401 Unauthorized</html>\n"})
    assert (found.partial, [name in warning for warning in found.warnings]) == (True, [True])


FIRST = RUN.but(seconds=100, ending="preempted", uuid="zzzzz-dz642-zzzzzzzzzzzzzzz")
SECOND = FIRST.retry(seconds=50, uuid="zzzzz-dz642-000000000000000")


def attempts(folder):
    return [
        (container.attempt, container.uuid, container.cpu_seconds)
        for container in cs.summarize(folder).containers
    ]


def folder_of(root, attempt):
    return root / f"log for container {attempt.container_uuid}"


BOTH = [(1, FIRST.uuid, 100), (2, SECOND.uuid, 50)]


def test_a_single_attempt_that_is_stored_twice(tmp_path):
    assert attempts(write_collection(tmp_path, SECOND, merged=True)) == [(1, SECOND.uuid, 50)]


def test_attempts_are_in_order_of_time(tmp_path):
    assert attempts(write_collection(tmp_path, FIRST, SECOND)) == BOTH


def test_a_stale_top_level(tmp_path):
    write_collection(tmp_path, FIRST, SECOND)
    write_files(tmp_path, {"crunchstat.txt": files(FIRST.but(seconds=30))["crunchstat.txt"]})
    assert attempts(tmp_path) == BOTH


def test_an_attempt_that_is_only_at_the_top_level(tmp_path):
    shutil.rmtree(folder_of(write_collection(tmp_path, FIRST, SECOND), SECOND))
    assert attempts(tmp_path) == BOTH


def test_a_retry_that_failed_in_setup_takes_nothing_from_the_attempt_before(tmp_path):
    write_collection(tmp_path, FIRST, merged=True)
    later = FIRST.finished_at + timedelta(minutes=5)
    log = {"crunch-run.txt": at(0, "error in Run: x", later) + at(1, "Cancelled", later)}
    write_files(tmp_path, log)
    write_files(folder_of(tmp_path, SECOND), log)
    assert attempts(tmp_path) == [BOTH[0], (2, SECOND.uuid, None)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_top_level_that_was_saved_another_way_is_still_a_copy(tmp_path, encoding):
    log = "".join(steady())
    write_files(folder_of(tmp_path, SECOND), {"crunchstat.txt": log})
    (tmp_path / "crunchstat.txt").write_bytes(log.replace("\n", "\r\n").encode(encoding))
    assert attempts(tmp_path) == [(1, SECOND.uuid, 60)]
