"""Which of several errors, in either stream of output, is taken for the cause."""

import pytest

from testdata.failures import Failure, report_on_failure

NO_NOTICE = "run.sh: line 9: send-notice: command not found"
NO_MEMORY = "ERROR: not enough memory to hold the index"


def blamed(folder, **failure):
    (container,) = report_on_failure(folder / "step", Failure(**failure)).containers
    return container.cause_kind, container.error_line


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("count.rb:1: undefined method 'upcase' for nil (NoMethodError)", "other"),
        ("ERROR 503: Service Unavailable.", "network"),
        ("tool: panel.bed: No such file or directory", "missing_file"),
    ],
)
def test_a_command_that_is_missed_after_the_failure_is_not_its_cause(tmp_path, error, kind):
    assert blamed(tmp_path, stderr=f"{error}\n{NO_NOTICE}\n", exit=1) == (kind, error)


@pytest.mark.parametrize(("last", "exit"), [("", 127), ("make: *** [all] Error 127\n", 2)])
def test_a_missing_command_is_the_cause_if_its_exit_code_shows(tmp_path, last, exit):
    stderr = f"ERROR 503: Service Unavailable.\n{NO_NOTICE}\n{last}"
    assert blamed(tmp_path, stderr=stderr, exit=exit) == ("missing_command", NO_NOTICE)


def test_a_missing_command_is_the_cause_if_nothing_else_went_wrong(tmp_path):
    assert blamed(tmp_path, stderr=NO_NOTICE, stdout="42\n") == ("missing_command", NO_NOTICE)


@pytest.mark.parametrize("stderr", [NO_NOTICE, "tool: the index is truncated"])
def test_a_lack_of_memory_in_stdout_explains_what_stderr_shows(tmp_path, stderr):
    assert blamed(tmp_path, stderr=stderr, stdout=NO_MEMORY) == ("allocation", NO_MEMORY)


def test_stdout_does_not_overrule_an_error_that_is_no_effect(tmp_path):
    refusal = "tool: unknown option --fast"
    assert blamed(tmp_path, stderr=refusal, stdout=NO_MEMORY) == ("bad_option", refusal)


@pytest.mark.parametrize("name", ["reads.info", "logs/debug", "stack-trace"])
def test_a_level_of_logging_within_a_name_makes_no_remark_of_an_error(tmp_path, name):
    error = f"tool: {name}: No such file or directory"
    assert blamed(tmp_path, stderr=error) == ("missing_file", error)
