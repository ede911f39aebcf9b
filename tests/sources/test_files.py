"""Standard input, files and folders."""

import gzip
import json
import os
import shutil

import pytest

import crunchstat_summary as cs
from tests.support.lines import figures, read, steady
from tests.support.packing import COMPRESSORS, written
from tests.support.runs import names, run_command

LOG = "".join(steady(600)).encode()
each_compressor = pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)


@pytest.mark.parametrize("source", ["-", "/dev/stdin"])
def test_standard_input(tmp_path, source):
    with written(tmp_path / "log", gzip.compress(LOG)).open("rb") as file:
        finished = run_command(source, "--format", "json", stdin=file)
    assert json.loads(finished.stdout)["containers"][0]["cpu_seconds"] == 600


@each_compressor
@pytest.mark.parametrize("name", ["log", "log.gz", "log.zip", "log.json", "crunchstat.txt"])
def test_compression_is_told_by_content(tmp_path, compress, name):
    assert figures(written(tmp_path / name, compress(LOG))) == figures(LOG)


def test_a_plain_log_named_as_if_compressed(tmp_path):
    assert figures(written(tmp_path / "log.gz", LOG)) == figures(LOG)


@each_compressor
def test_joined_padded_and_twice_compressed_streams(compress):
    assert figures(compress(LOG[:999]) + compress(LOG[999:]) + bytes(512)) == figures(LOG)
    assert figures(gzip.compress(compress(LOG))) == figures(LOG)


@each_compressor
def test_a_cut_stream_gives_what_came_before(compress):
    found = read(compress(LOG[: len(LOG) // 2]) + compress(LOG[len(LOG) // 2 :])[:30])
    assert (found.cpu_seconds, found.partial) == (pytest.approx(300, abs=10), True)
    assert ["data is cut short" in warning for warning in found.warnings] == [True]


def test_a_stream_that_is_damaged_late_gives_what_came_before():
    packed = bytearray(gzip.compress("".join(steady(100_000)).encode()))
    packed[-8] ^= 1
    found = read(bytes(packed))
    assert (found.cpu_seconds > 0, found.partial) == (True, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"hello\n", "not a crunchstat log"),
        (b"\x1f\x8b" + b"nonsense" * 9, "gzip data is damaged"),
        (b"\x28\xb5\x2f\xfd" + bytes(9), "Zstandard"),
        (b"PK\5\6" + bytes(18), "holds no log"),
    ],
)
def test_an_unreadable_source_gets_one_line_and_spares_the_rest(
    command, tmp_path, collection, content, cause
):
    path = written(tmp_path / "bad", content) if content else tmp_path / "bad"
    status, out, err = command(path)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert (str(path) in err, cause in err) == (True, True)
    status, out, err = command(path, collection)
    assert (status, "# Elapsed time" in out, len(err.splitlines())) == (1, True, 1)


def test_each_log_file_is_a_container(tmp_path):
    paths = [written(tmp_path / name, LOG) for name in ("a.log.txt", "b.txt.gz")]
    written(tmp_path / "README.txt", b"Logs of 2 runs\n")
    assert names(*paths) == names(tmp_path) == ["a", "b"]


def test_a_collection_s_own_files_are_one_container(collection, monkeypatch):
    monkeypatch.chdir(collection)
    whole = figures(collection)
    assert figures(*sorted(os.listdir())) == whole
    assert names(".") == names("crunchstat.txt", collection / "arv-mount.txt") == ["align"]
    (both,) = figures("arv-mount.txt", "./crunchstat.txt", "hoststat.txt", "crunchstat.txt")
    assert both["metrics"] == whole[0]["metrics"]


def test_own_files_of_different_folders_stay_apart(workflow):
    named = [
        workflow / step / name
        for name in ("crunchstat.txt", "arv-mount.txt")
        for step in ("align", "call")
    ]
    assert names(*named) == ["align", "call"]


def test_all_that_a_retried_collection_holds_named_together(workflow):
    assert figures(*(workflow / "call").iterdir()) == figures(workflow / "call")


def test_hoststat_alone_is_read_with_a_warning(collection):
    (found,) = cs.summarize(collection / "hoststat.txt").containers
    assert found.warnings == ["hoststat.txt describes the host, not the container"]


@pytest.mark.parametrize("keep_originals", [False, True])
def test_a_collection_of_compressed_files(collection, keep_originals):
    expected = figures(collection)
    for path in list(collection.iterdir()):
        written(path.with_name(f"{path.name}.gz"), gzip.compress(path.read_bytes()))
        if not keep_originals:
            path.unlink()
    assert figures(collection) == figures(*sorted(collection.iterdir())[::-1]) == expected


def test_a_folder_of_collections_at_any_depth(workflow):
    written(workflow / ".git" / "crunchstat.txt", LOG)
    written(workflow / "call" / "cwl.output.json", b"{}")
    assert names(workflow) == ["align", "call", "call", "sort"]


def test_links_and_copies_count_once(workflow):
    (workflow / "sub" / "up").symlink_to(workflow)
    (workflow / "latest").symlink_to(workflow / "call")
    (workflow / "nowhere").symlink_to(workflow / "gone")
    shutil.make_archive(workflow / "align", "zip", workflow / "align")
    assert names(workflow) == ["align", "call", "call", "sort"]


def test_one_bad_collection_does_not_cost_the_rest(workflow):
    written(workflow / "bad" / "crunchstat.txt", b"\x1f\x8b" + b"nonsense" * 9)
    report = cs.summarize(workflow)
    assert [container.name for container in report.containers if container.partial] == ["bad"]
    assert (len(report.containers), report.partial) == (5, True)


def test_a_broken_link_in_a_collection_is_a_loss(collection):
    (collection / "arv-mount.txt").unlink()
    (collection / "arv-mount.txt").symlink_to("gone")
    (found,) = cs.summarize(collection).containers
    assert (found.cpu_seconds, found.keep_bytes, found.partial) == (60, None, True)


def test_a_folder_without_logs(tmp_path, collection):
    written(tmp_path / "notes" / "notes.txt", b"hello\n")
    archive = shutil.make_archive(tmp_path / "notes", "tar", tmp_path / "notes")
    for source in (tmp_path / "notes", archive):
        assert cs.summarize(source, collection).errors == [f"{source}: it holds no log"]
