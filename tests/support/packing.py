"""Archives in memory, as various programs write them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from functools import partial

COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}


class Pipe(io.BytesIO):
    """Unable to seek, so that a zip's sizes follow its data, as in a download from keep-web."""

    def seek(self, *_):
        raise OSError


def tar_of(members, compression="", format=tarfile.GNU_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}", format=format) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zip_of(members, method=zipfile.ZIP_DEFLATED, target=io.BytesIO, zip64=False):
    packed = target()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return packed.getvalue()


PACKERS = {
    "tar": tar_of,
    "pax.tar": partial(tar_of, format=tarfile.PAX_FORMAT),
    "tgz": partial(tar_of, compression="gz"),
    "tar.bz2": partial(tar_of, compression="bz2"),
    "tar.xz": partial(tar_of, compression="xz"),
    "zip": zip_of,
    "piped.zip": partial(zip_of, target=Pipe),
    "stored.zip": partial(zip_of, method=zipfile.ZIP_STORED),
    "stored.piped.zip": partial(zip_of, method=zipfile.ZIP_STORED, target=Pipe),
    "64.zip": partial(zip_of, zip64=True),
    "64.piped.zip": partial(zip_of, zip64=True, target=Pipe),
    "64.stored.zip": partial(zip_of, method=zipfile.ZIP_STORED, zip64=True),
}


def members_of(folder, prefix=""):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
