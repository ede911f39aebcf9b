"""Each mistake gets one line that says what to do."""

import os
import socket
import subprocess
import sys

import pytest

from testdata.generator import Step
from tests.support.cluster.fixtures import use_settings
from tests.support.runs import COMMAND, CONTAINER, LEAN, ROOT

STEP = Step(LEAN)
SECRET = "3kg6k6lzmp9kj5cpkcoxie963cmvjahbt2fod9zru30k1jqdmi"


def line_of(finished):
    status, out, err = finished
    assert (status, out, err.count("\n")) == (1, "", 1), err
    return err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([STEP.uuid], "set ARVADOS_API_HOST and ARVADOS_API_TOKEN"),
        ([STEP.uuid, STEP.log_uuid], "set ARVADOS_API_HOST and ARVADOS_API_TOKEN"),
        ([STEP.uuid[:-1]], "is not an Arvados id"),
        ([STEP.uuid.upper()], "is not an Arvados id"),
        (["--job", "align"], "'align' is not an Arvados id"),
        (["--container", ""], "'' is not an Arvados id"),
        (["--job", f"v2/zzzzz-gj3su-000000000000000/{SECRET}"], "is not an Arvados id"),
        (["zzzzz-8i9sb-000000000000000"], "name its log collection"),
        (["zzzzz-7fd4e-000000000000000"], "give the UUID of a request"),
        (["https://me:hunter2@127.0.0.1/search?q=hunter2"], "names no process"),
        (["align-reads-1"], "no such file"),
    ],
)
def test_without_a_cluster(command, args, message):
    line = line_of(command(*args))
    assert message in line
    assert SECRET not in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("zzzzz-xvhdp-000000000000000", "no such request that your token may read"),
        ("zzzzz-dz642-000000000000000", "no such container"),
        ("zzzzz-4zz18-000000000000000", "no such collection"),
        ("0123456789abcdef0123456789abcdef+12", "no such collection"),
        ("zzzzz-j7d0g-000000000000000", "no such project"),
        ("yyyyy-xvhdp-000000000000000", "set ARVADOS_API_HOST and ARVADOS_API_TOKEN for yyyyy"),
    ],
)
def test_an_unknown_id(serve, command, source, message):
    serve()
    line = line_of(command(source))
    assert f"{source}: " in line
    assert message in line


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ARVADOS_API_TOKEN", SECRET, "refused the token: set ARVADOS_API_TOKEN"),
        ("ARVADOS_API_TOKEN", "", "set ARVADOS_API_TOKEN in"),
        ("ARVADOS_API_TOKEN", f"{SECRET}\r\n{SECRET}", "copy it again"),
        ("ARVADOS_API_HOST", "https://{host}", "with no https://"),
        ("ARVADOS_API_HOST_INSECURE", "false", "SSL_CERT_FILE"),
    ],
)
def test_a_wrong_setting(serve, command, name, value, message):
    serve(STEP)
    use_settings({**os.environ, name: value.format(host=os.environ["ARVADOS_API_HOST"])})
    line = line_of(command(STEP.uuid))
    assert message in line
    assert SECRET not in line


@pytest.mark.parametrize(
    ("kind", "status", "message"),
    [
        ("discovery", 404, "doesn't answer as Arvados does"),
        ("config", 502, "502 Bad Gateway: try again later"),
        ("container_requests.get", 503, "503 Service Unavailable: try again later"),
        ("container_requests.get", 422, "answered 422"),
    ],
)
def test_a_server_that_refuses(serve, impatient, command, kind, status, message):
    serve(STEP).refusals[kind] = status
    assert message in line_of(command(STEP.uuid))


def test_the_other_sources_are_still_reported(command):
    status, out, err = command(STEP.uuid, CONTAINER)
    assert (status, err.count("\n")) == (1, 1)
    assert "# Elapsed time: 10m" in out


def start(command, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, STEP.uuid], env=os.environ | settings, cwd=ROOT, **pipes)


def finish(process):
    try:
        output = process.communicate(timeout=30)
    finally:
        process.kill()
    return process.returncode, *output


def test_a_host_that_is_closed_or_silent_is_given_up_on():
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        hosts = [f"127.0.0.1:{server.getsockname()[1]}" for server in (closed, silent)]
        running = [
            start(COMMAND, ARVADOS_API_HOST=host, ARVADOS_API_TOKEN=SECRET) for host in hosts
        ]
        refused, unanswered = (line_of(finish(process)) for process in running)
    assert f"{hosts[0]} can't be reached (connection refused): check ARVADOS_API_HOST" in refused
    assert f"{hosts[1]} can't be reached (no answer)" in unanswered


def test_a_missing_sdk():
    code = "import sys; sys.modules['arvados'] = None; import crunchstat_summary.command as c"
    process = start([sys.executable, "-c", f"{code}; sys.exit(c.main())"])
    assert 'pip install ".[arvados]"' in line_of(finish(process))


def test_the_settings_file_is_read(serve, tmp_path):
    serve(STEP)
    settings = {name: os.environ.pop(name) for name in [*os.environ] if "ARVADOS" in name}
    file = tmp_path / ".config" / "arvados" / "settings.conf"
    file.parent.mkdir(parents=True)
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    status, out, err = finish(start(COMMAND, HOME=str(tmp_path)))
    assert (status, err) == (0, "")
    assert "# Elapsed time: 10m" in out

    file.write_text(f"{SECRET}\n")
    assert "each line must be NAME=value" in line_of(finish(start(COMMAND, HOME=str(tmp_path))))


@pytest.mark.parametrize(
    "kind", ["container_requests.get", "container_requests.list", "containers.list"]
)
@pytest.mark.parametrize(
    "body", [b"<html>Please log in</html>", b"{}", b'{"items": null}', b'{"items": [{"a": 1}]}']
)
def test_an_answer_that_is_not_arvados_s_is_no_silent_gap(serve, command, kind, body):
    serve(STEP).impostors[kind] = body
    status, _, err = command(STEP.uuid)
    assert (status, err.count("\n")) == (1, 1)
    assert "doesn't answer as Arvados does" in err
