"""No API token reaches a report or a message, wherever it stood."""

import json

import pytest

from testdata.generator import Attempt, files
from tests.support.lines import at, steady
from tests.support.packing import members_of, tar_of, written
from tests.support.runs import REPORT_FORMATS

SECRET = "madeup0" * 7 + "x"
SALTED = "0123456789abcdef0123" + "fedcba9876543210fedc"
SPELLINGS = {
    "whole": (f"v2/zzzzz-gj3su-000000000000000/{SECRET}", SECRET),
    "bare": (SECRET, SECRET),
    "salted": (f"v2/zzzzz-gj3su-000000000000000/{SALTED}", SALTED),
    "in a URL": (f"t=v2%2Fzzzzz-gj3su-000000000000000%2F{SECRET}", SECRET),
    "labelled": ("ARVADOS_API_TOKEN=shortsecret99", "shortsecret99"),
    "bearer": ("Bearer shortsecret99", "shortsecret99"),
}


def leaky_sources(root, token):
    texts = files(Attempt(seconds=30, fuse_ops=(), host=token, exit_code=1))
    texts["crunch-run.txt"] += at(31, f"caught signal: {token}") + at(31, f"error in Run: {token}")
    texts["crunchstat.txt"] += at(31, f"net:{token} 1 tx 1 rx") + at(31, f"cpu 1 user {token}")
    record = json.loads(texts["container.json"])
    record |= {"uuid": token, "state": "Cancelled", "runtime_status": {"error": token}}
    record |= {"environment": {"A": token}, "scheduling_parameters": {"partitions": [token]}}
    texts["container.json"] = json.dumps(record)
    texts["node.json"] = json.dumps({"ProviderType": token, "Name": token, "Price": token})
    for name, text in texts.items():
        written(root / "logs" / token / name, text.encode())
    log = "".join(steady()).encode()
    return [
        root / "logs",
        written(root / "x.tar", tar_of({f"{token}/crunchstat.txt": log[:-9]})),
        written(root / "y.tar", tar_of(members_of(root / "logs"))[:3000]),
        written(root / "cut" / f"{token}.txt", log[:-9]),
        written(root / "bad" / f"{token}.txt", token.encode()),
        written(root / "bad" / f"{token}.json", f'{{"format_version": "{token}"}}'.encode()),
        root / "missing" / token,
    ]


@pytest.mark.parametrize(("token", "secret"), SPELLINGS.values(), ids=SPELLINGS)
def test_no_token_gets_out(command, tmp_path, token, secret):
    sources = leaky_sources(tmp_path, token)
    for format in REPORT_FORMATS:
        _, out, err = command(*sources, "--format", format, "-vv")
        assert out
        assert "[redacted]" in err
        assert secret[-12:] not in out + err, format


def test_ids_and_hashes_are_no_secrets(command, tmp_path):
    name = f"zzzzz-xvhdp-0123456789abcde {'0a' * 16}+261 {'1b' * 32} tokenize"
    written(tmp_path / name / "crunchstat.txt", "".join(steady()).encode())
    assert json.loads(command(tmp_path, "--format", "json").out)["containers"][0]["name"] == name
