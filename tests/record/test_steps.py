"""Many recordings in one folder, as a workflow."""

import json
import subprocess
import sys


def test_a_runner_records_jobs_quietly_with_their_requests_and_producers(tmp_path):
    wrapper = """if True:
        import sys
        from crunchstat_summary.record.command import record_job
        from crunchstat_summary.record.job import Job, Request
        align = Job("align", "a/b")
        job = Job("sort", "a/b", after=[align]) if sys.argv[2] == "sort" else align
        sys.exit(record_job(["sh", "-c", "exit 3"], sys.argv[1], job, Request(2, 2**30)))
    """
    for step in ("align", "align", "sort"):
        done = subprocess.run([sys.executable, "-c", wrapper, tmp_path, step], capture_output=True)
        assert (done.returncode, done.stderr) == (3, b"")
    first, retry, sort = (
        json.loads(path.read_text()) for path in sorted(tmp_path.glob("*/container.json"))
    )
    assert (first["attempt"], retry["attempt"], sort["depends_on"]) == (1, 2, [retry["id"]])
