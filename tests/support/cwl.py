"""CWL files, checked and patched with the real tools."""

import json
import os
import subprocess
import sys
from pathlib import Path

from crunchstat_summary.engines.cwl.arvados import ArvadosCwl
from crunchstat_summary.engines.engine import Change
from crunchstat_summary.model.advice import Recommendation, Trial
from testdata.generator import MiB

ARV = "http://arvados.org/cwl#"
RETRY, SPOT = f"{ARV}OutOfMemoryRetry", f"{ARV}UsePreemptible"


def tool(**fields):
    return {
        "class": "CommandLineTool",
        "baseCommand": "true",
        "inputs": [],
        "outputs": [],
        **fields,
    }


def flow(steps, **fields):
    steps = {name: {"in": [], "out": [], **step} for name, step in steps.items()}
    return {"class": "Workflow", "inputs": [], "outputs": [], "steps": steps, **fields}


def write(files):
    """Into the current folder. A map becomes JSON, and a process gets its version."""
    for name, content in files.items():
        is_process = isinstance(content, dict) and "inputs" in content
        document = {"cwlVersion": "v1.2", **content} if is_process else content
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(document, indent=1)
        Path(name).write_bytes(text.encode())


def change(step, ram=(256, 256), trial=None, spot=False, engine=None, **advice):
    """Advice for a step. `ram` is what ran and what is advised, and `trial` a factor; in MiB."""
    now, advised = (amount * MiB for amount in ram)
    return Change(
        engine=engine or ArvadosCwl(),
        advice=Recommendation(current_ram_bytes=now, ram_bytes=advised, **advice),
        step=step,
        label=step,
        taken_trial=trial and Trial(ram_bytes=advised, retry_multiplier=trial),
        takes_spot=spot,
    )


def patch(*changes, workflow="main.cwl"):
    """Patch the current folder, and give the remarks."""
    diff, remarks = changes[0].engine.patch(changes, workflow)
    if diff:
        apply(diff, Path.cwd())
    return "\n".join(remarks)


def loaded(workflow="main.cwl"):
    """Each step's tool, as cwltool validates and loads it."""
    from cwltool.context import LoadingContext
    from cwltool.load_tool import load_tool
    from cwltool.resolver import tool_resolver
    from cwltool.workflow import default_make_tool

    def tools(name, process):
        if not hasattr(process, "steps"):
            yield name, process
        for step in getattr(process, "steps", ()):
            yield from tools(step.id.rpartition("#")[2].rpartition("/")[2], step.embedded_tool)

    options = {"construct_tool_object": default_make_tool, "disable_js_validation": True}
    options |= {"resolver": tool_resolver, "skip_schemas": True}
    return dict(tools(workflow, load_tool(workflow, LoadingContext(options))))


def granted(field, class_name="ResourceRequirement", workflow="main.cwl"):
    """What cwltool gives each step for a field."""
    tools = loaded(workflow).items()
    return {name: (tool.get_requirement(class_name)[0] or {}).get(field) for name, tool in tools}


def is_valid(path):
    command = [Path(sys.executable).with_name("cwltool"), "--validate", path]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def apply(patch, folder):
    ceiling = {"GIT_CEILING_DIRECTORIES": str(Path(folder).parent)}
    subprocess.run(
        ["git", "apply"], input=patch.encode(), cwd=folder, env=os.environ | ceiling, check=True
    )
