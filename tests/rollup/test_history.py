import json
import shutil
from datetime import date

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB
from tests.support.histories import save, write_run
from tests.support.runs import PRICES


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Three runs of one workflow on 2 to 4 March, then one of another that also has `align`."""
    folder = tmp_path_factory.mktemp("runs")
    return [
        write_run(folder / "mon", 0, align=2, sort=1),
        write_run(folder / "tue", 1, align={"count": 2, "memory": 6 * GiB}, sort=1),
        write_run(folder / "wed", 2, align=2, sort=1, qc=1),
        write_run(folder / "thu", 3, "rna", align={"seconds": 9000}, count=1, plot=1),
    ]


def history(*sources, **options):
    return cs.summarize(*sources, instance_types=PRICES, **options).to_dict()


def figures(report):
    return {key: report[key] for key in ("steps", "workflow", "workflows", "findings", "queues")}


def test_totals_per_workflow_add_up_and_are_ranked_by_saving(runs):
    report, alone = history(*runs), [history(run)["workflow"] for run in runs]
    rna, germline = report["workflows"]
    assert (rna["name"], rna["runs"], rna["containers"]) == ("rna", 1, 4)
    assert (germline["name"], germline["runs"], germline["containers"]) == ("germline", 3, 13)
    assert rna["saving"] > germline["saving"] > 0
    for key in ("cost", "cpu_seconds", "wall_seconds"):
        assert germline[key] == pytest.approx(sum(run[key] for run in alone[:3]))
        assert report["workflow"][key] == pytest.approx(rna[key] + germline[key])


def test_advice_is_pooled_over_runs_but_not_over_workflows(runs):
    report = history(*runs)
    aligns = {step["workflow"]: step for step in report["steps"] if step["name"] == "align"}
    assert {name: step["containers"] for name, step in aligns.items()} == {"germline": 6, "rna": 1}
    pooled, apart = (aligns[name]["recommended"] for name in ("germline", "rna"))
    assert pooled["ram_bytes"] > 6 * GiB
    assert apart["ram_ceiling_bytes"] < pooled["ram_ceiling_bytes"] == 6 * GiB
    assert (pooled["tentative"], apart["tentative"]) == (False, True)
    savings = [finding["saving"] for finding in report["findings"] if finding["saving"]]
    assert len(set(savings)) > 2
    assert savings == sorted(savings, reverse=True)


@pytest.mark.parametrize("format", ["table", "markdown", "cwl"])
def test_steps_are_named_with_their_workflow(runs, command, format):
    out = command(*runs, "--format", format).out
    assert "germline/align" in out
    assert "rna/align" in out


def test_folders_archives_and_saved_reports_mix(runs, tmp_path):
    mixed = [
        runs[0],
        shutil.make_archive(tmp_path / "tue", "zip", runs[1]),
        save(tmp_path / "wed.json", runs[2]),
        shutil.make_archive(tmp_path / "thu", "gztar", runs[3].parent, "thu"),
    ]
    assert figures(history(*mixed)) == figures(history(*runs))


def test_saved_reports_give_the_advice_that_their_logs_would(runs, tmp_path):
    saved = [save(tmp_path / f"{run.name}.json", run) for run in runs]
    assert figures(cs.summarize(*saved).to_dict()) == figures(history(*runs))
    pooled = save(tmp_path / "three.json", *saved[:3])
    assert figures(history(pooled, runs[3])) == figures(history(*runs))


def test_a_folder_of_saved_reports_is_their_history(runs, tmp_path):
    saved = [save(tmp_path / f"{run.name}.json", run) for run in runs]
    shutil.copy(PRICES, tmp_path)
    assert history(tmp_path) == history(*sorted(saved))


def test_reports_of_runs_that_had_the_same_folder_stay_two_runs(tmp_path):
    for day in (0, 1):
        save(tmp_path / f"{day}.json", write_run(tmp_path / "logs", day))
        shutil.rmtree(tmp_path / "logs")
    workflow = history(tmp_path / "0.json", tmp_path / "1.json")["workflow"]
    assert (workflow["runs"], workflow["containers"], workflow["wall_seconds"]) == (2, 10, 2 * 720)


def test_a_container_that_appears_twice_counts_once(runs, tmp_path):
    copies = [shutil.copytree(runs[0], tmp_path / "copy"), save(tmp_path / "tue.json", runs[1])]
    assert figures(history(*runs, *copies, runs[2])) == figures(history(*runs))


def test_a_run_that_reused_most_steps_is_of_the_same_workflow(runs, tmp_path):
    rerun = write_run(tmp_path / "rerun", 5, qc=1)
    for step in ("align", "align_2", "sort"):
        shutil.copytree(runs[2] / step, rerun / step)
    (workflow,) = history(runs[2], rerun)["workflows"]
    assert (workflow["runs"], workflow["containers"]) == (2, 7)


@pytest.mark.parametrize(("steps", "workflows"), [("abc", 1), ("abd", 1), ("ade", 2), ("a", 1)])
def test_runs_are_of_one_workflow_if_most_steps_are_the_same(tmp_path, steps, workflows):
    first = write_run(tmp_path / "first", 0, a=1, b=1, c=1)
    second = write_run(tmp_path / "second", 1, **dict.fromkeys(steps, 1))
    assert len(history(first, second)["workflows"]) == workflows


def test_runs_with_differently_named_runners_stay_apart_though_they_share_steps(tmp_path):
    runs = [
        write_run(tmp_path / f"day-{day}", day, runner, trim=1, align=1, sort=1)
        for day, runner in enumerate(["dna", "rna", "dna"])
    ]
    assert {workflow["name"]: workflow["runs"] for workflow in history(*runs)["workflows"]} == {
        "dna": 2,
        "rna": 1,
    }


@pytest.mark.parametrize("packed", [False, True])
def test_a_runner_that_has_only_the_name_of_its_run_keeps_no_runs_apart(tmp_path, packed):
    runs = [write_run(tmp_path / name, day) for day, name in enumerate(["mon", "tue"])]
    for run in runs:
        shutil.copytree(run / "germline", run, dirs_exist_ok=True)
        shutil.rmtree(run / "germline")
    sources = [shutil.make_archive(run, "zip", run) for run in runs] if packed else runs
    assert [workflow["runs"] for workflow in history(*sources)["workflows"]] == [2]


@pytest.mark.parametrize(
    ("period", "kept"),
    [
        ({"since": "2026-03-04"}, {"wed", "thu"}),
        ({"until": "2026-03-03"}, {"mon", "tue"}),
        ({"until": "2026-03-03T00:00"}, {"mon"}),
        ({"since": "2026-03-03", "until": "2026-03-03"}, {"tue"}),
        ({"since": date(2026, 3, 3), "until": date(2026, 3, 4)}, {"tue", "wed"}),
        ({"since": "2026-03-03T09:05+01:00"}, {"wed", "thu"}),  # while Tuesday's was running
    ],
)
def test_a_period_selects_whole_runs_by_their_start(runs, command, period, kept):
    report = history(*runs, **period)
    assert report == history(*(run for run in runs if run.name in kept), **period)
    assert {container["run"].rpartition("/")[2] for container in report["containers"]} == kept
    options = [f"--{name}={value}" for name, value in period.items()]
    out = command(*runs, *options, "--instance-types", PRICES, "--format", "json").out
    assert json.loads(out) == report


def test_a_period_selects_from_a_saved_history(runs, tmp_path):
    report = history(save(tmp_path / "all.json", *runs), until="2026-03-03")
    assert figures(report) == figures(history(*runs[:2]))


def test_an_empty_or_backward_period_gets_one_line(runs, command):
    empty = command(*runs, "--since", "2027-01-01")
    assert empty == (1, "", "crunchstat-summary: no run began in the given period\n")
    assert command(*runs, "--since", "2026-03-04", "--until", "2026-03-02").status == 2


def test_one_bad_source_never_costs_the_rest(runs, tmp_path, command):
    (tmp_path / "cut.json").write_text(save(tmp_path / "a.json", runs[3]).read_text()[:5000])
    status, out, err = command(*runs[:3], tmp_path / "cut.json", "--format", "json")
    workflow = json.loads(out)["workflow"]
    assert (status, workflow["runs"], workflow["partial"]) == (1, 3, True)
    assert "cut.json: it is a damaged report" in err
