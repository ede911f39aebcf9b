"""Run in the runner's environment: finish these requests as arvados-cwl-runner does.

`ArvadosContainer.done()` and the SDK are real; the executor around them is a stand-in.
Prints what came of it as JSON.
"""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import arvados
from arvados_cwl.arvcontainer import ArvadosContainer
from arvados_cwl.context import ArvRuntimeContext

import crunchstat_summary

# All that the executor selects when it polls for finished requests.
SPARSE = "uuid container_uuid state log_uuid output_uuid modified_at properties"
SPARSE += " runtime_constraints priority"
STARTS_A_PROCESS = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "os.exec")


def finish(api, uuid):
    requests, context = api.container_requests(), ArvRuntimeContext()
    name = requests.get(uuid=uuid).execute()["name"]
    record = requests.get(uuid=uuid, select=SPARSE.split()).execute()
    context.usage_report_notes = []
    runner = SimpleNamespace(
        api=api, keep_client=api.keep, num_retries=0, debug=True, label=lambda job: job.name
    )
    step = ArvadosContainer(runner, context, [], None, {}, None, [], [], name)
    step.uuid, step.output_callback = uuid, mock.Mock()
    step.done(record)

    saved, page = arvados.collection.CollectionReader(record["log_uuid"], api_client=api), None
    if "usage_report.html" in saved:
        with saved.open("usage_report.html", encoding="utf-8") as file:
            page = file.read()
    status = step.output_callback.call_args.args[1]
    return name, {"status": status, "page": page, "notes": context.usage_report_notes}


def main(uuids):
    logged, handler = [], logging.Handler()
    handler.emit = lambda entry: logged.append([entry.name, entry.levelname, handler.format(entry)])
    logging.getLogger().addHandler(handler)
    crunchstat_summary.logger.setLevel(logging.DEBUG)
    api, processes = arvados.api("v1", num_retries=0), []
    arvados.config.settings().clear()  # only the client that is passed can work now
    sys.addaudithook(lambda event, _: event in STARTS_A_PROCESS and processes.append(event))
    with ThreadPoolExecutor(4) as workers:
        steps = dict(workers.map(lambda uuid: finish(api, uuid), uuids))
    result = {"steps": steps, "logged": logged, "processes": processes}
    json.dump({**result, "modules": list(sys.modules)}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1:])
