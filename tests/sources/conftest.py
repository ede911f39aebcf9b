import pytest

from testdata.generator import Attempt, write_collection

RUN = Attempt("align", seconds=60, fuse_ops=(), keep_read=1e6)


@pytest.fixture
def collection(tmp_path):
    return write_collection(tmp_path / "align", RUN)


@pytest.fixture
def workflow(tmp_path):
    """Three collections at different depths; `call` has two attempts."""
    root, lost = tmp_path / "flow", RUN.but(name="call", seconds=30, ending="timed_out")
    write_collection(root / "align", RUN)
    write_collection(root / "call", lost, lost.retry(seconds=90))
    write_collection(root / "sub" / "größe" / "sort", RUN.but(name="sort", cpu=2), merged=True)
    return root
