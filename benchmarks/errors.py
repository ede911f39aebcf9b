"""How often a report names the right cause of a failure, and quotes the line that a person needs.

    python -m benchmarks.errors [--misses]

Each failure in testdata/errors is given to `summarize` as the log of a container that stayed well
below its memory limit. The targets hold for `held-out`, on which no pattern was tuned.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from testdata.failures import SETS, Score, failures_of, report_on_failure, score

LEAST_RIGHT, MOST_WRONG, LEAST_QUOTED, LEAST_HELD = 0.70, 0.06, 0.75, 0.95


def scores_of(set_name, folder, shows_misses):
    """The score of each failure of a set."""
    for failure in failures_of(set_name):
        (container,) = report_on_failure(folder / set_name / failure.name, failure).containers
        result = score(failure, container)
        if shows_misses and not result.is_perfect:
            print(f"{failure.name}: {container.cause_kind} for {failure.kind}")
            print(f"    needs {failure.needs!r}, and quotes {container.error_line!r}")
        yield result


def main():
    """Print a row for each set, and fail if the held-out one misses a target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list what is not wholly right")
    shows_misses = parser.parse_args().misses
    rows, shares = [], {}
    with TemporaryDirectory() as folder:
        for name in SETS:
            scores = list(scores_of(name, Path(folder), shows_misses))
            columns = [
                [flag for flag in flags if flag is not None] for flags in zip(*scores, strict=True)
            ]
            shares[name] = [sum(flags) / len(flags) for flags in columns]
            cells = (
                f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%})" for flags in columns
            )
            rows.append([name, *cells])
    print(tabulate(rows, ["set", *(field.replace("_", " ") for field in Score._fields)]))
    right, wrong, quoted, held = shares["held-out"]
    is_met = (
        right >= LEAST_RIGHT
        and wrong <= MOST_WRONG
        and quoted >= LEAST_QUOTED
        and held >= LEAST_HELD
    )
    return 0 if is_met else "a target is not met"


if __name__ == "__main__":
    sys.exit(main())
