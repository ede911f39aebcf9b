"""Zip and tar archives: whole, nested, cut and damaged."""

import io
import os
import tarfile
import zipfile

import pytest

import crunchstat_summary as cs
from tests.support.lines import figures, steady
from tests.support.packing import PACKERS, members_of, tar_of, written, zip_of
from tests.support.runs import names

LOG = "".join(steady()).encode()
each_packer = pytest.mark.parametrize("kind", PACKERS)


@each_packer
@pytest.mark.parametrize(("prefix", "name"), [("", "x"), ("./", "x"), ("/logs/align/", "align")])
def test_a_collection_in_an_archive(tmp_path, collection, kind, prefix, name):
    packed = PACKERS[kind](members_of(collection, prefix))
    path = written(tmp_path / "x", packed)
    assert figures(path) == figures(packed) == figures(collection)
    assert names(path) == [name]


@each_packer
def test_a_workflow_in_an_archive(tmp_path, workflow, kind):
    packed = PACKERS[kind](members_of(workflow, "flow/"))
    path = written(tmp_path / f"flow.{kind}", packed)
    assert figures(path) == figures(packed) == figures(workflow)
    assert names(path) == names(io.BytesIO(packed)) == names(workflow)


@pytest.mark.parametrize("outer", ["tgz", "zip", "stored.piped.zip"])
@pytest.mark.parametrize("inner", ["tar.xz", "piped.zip", "stored.piped.zip"])
def test_archives_in_a_folder_and_in_an_archive(tmp_path, workflow, outer, inner):
    for step in workflow.iterdir():
        written(tmp_path / "packed" / f"{step.name}.{inner}", PACKERS[inner](members_of(step)))
    packed = PACKERS[outer](members_of(tmp_path / "packed"))
    assert figures(packed) == figures(tmp_path / "packed") == figures(workflow)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_loose_logs_count_but_not_beside_a_collection(pack):
    members = {"a.log": LOG, "README.txt": b"hello\n", "b/copy.txt": LOG, "b/crunchstat.txt": LOG}
    assert names(io.BytesIO(pack(members))) == ["a", "b"]


def test_what_macos_and_windows_do_to_a_zip(collection):
    members = members_of(collection, "align\\") | {"__MACOSX/align/._crunchstat.txt": b"\0\5\x16"}
    assert figures(zip_of(members)) == figures(collection)


def test_nothing_is_unpacked(tmp_path, monkeypatch):
    path = written(tmp_path / "in" / "x.tar", tar_of({"../step/crunchstat.txt": LOG}))
    monkeypatch.chdir(path.parent)
    assert names(path) == ["step"]
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def tar_from_disk(folder):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(folder, folder.name)
    return packed.getvalue()


def test_a_link_in_an_archive_is_not_followed(tmp_path, collection):
    (collection / "crunchstat.txt").rename(tmp_path / "outside")
    (collection / "crunchstat.txt").symlink_to(tmp_path / "outside")
    (found,) = figures(tar_from_disk(collection))
    assert (found["cpu_seconds"], found["partial"]) == (None, True)


def test_a_top_level_of_hard_links(workflow):
    step = workflow / "sub" / "größe" / "sort"
    for path in step.glob("log for */*"):
        (step / path.name).unlink()
        os.link(path, step / path.name)
    assert figures(tar_from_disk(step)) == figures(step)


@each_packer
def test_an_archive_cut_anywhere_is_whole_partial_or_refused(tmp_path, workflow, kind):
    packed, whole = PACKERS[kind](members_of(workflow)), figures(workflow)
    for end in range(600, len(packed), len(packed) // 7):
        try:
            report = cs.summarize(written(tmp_path / "cut", packed[:end]))
        except cs.SourceError as error:
            report = str(error)
        if isinstance(report, str):
            assert "cut short" in report
        else:
            assert report.partial or figures(tmp_path / "cut") == whole, end


@pytest.mark.parametrize("kind", ["tar", "tgz", "zip", "stored.piped.zip"])
def test_a_cut_archive_gives_what_came_before_with_one_warning(kind, caplog):
    long = "".join(steady(20_000)).encode()
    packed = PACKERS[kind]({"a/crunchstat.txt": LOG, "b/crunchstat.txt": long})
    first, second = figures(packed[: len(packed) // 2])
    assert (first["cpu_seconds"], first["partial"], second["partial"]) == (60, False, True)
    assert 5000 < second["cpu_seconds"] < 15_000
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("name", ["crunchstat.txt", "stdout.txt"])
def test_a_damaged_member_does_not_cost_the_next(tmp_path, is_piped, name):
    members = {"a/crunchstat.txt": LOG, f"a/{name}": LOG + b"mark\n", "b/crunchstat.txt": LOG}
    packed = zip_of(members, zipfile.ZIP_STORED).replace(b"mark", b"murk")
    found = figures(packed if is_piped else written(tmp_path / "x.zip", packed))
    assert [container["partial"] for container in found] == [name == "crunchstat.txt", False]


def test_an_encrypted_zip(tmp_path):
    packed = bytearray(zip_of({"crunchstat.txt": LOG}))
    packed[6] |= 1
    packed[packed.rindex(b"PK\1\2") + 8] |= 1
    for source in (written(tmp_path / "x.zip", packed), io.BytesIO(packed)):
        with pytest.raises(cs.SourceError, match="encrypted"):
            cs.summarize(source)
