"""Names stay text in Markdown and CSV, as independent parsers read them."""

import csv
import io

import pytest
from markdown_it import MarkdownIt

from tests.support.runs import LEAN, report_on

MARKUP = [
    "<img src=x onerror=alert(1)>",
    "[click](javascript:alert(1)) ![i](x)",
    "a | b \\| c",
    "**bold** _slanted_ `code` ~~struck~~",
    "# heading &amp; #1",
    "1. item",
    "- item",
    "> quote\\",
    "@everyone $x$",
]
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def structure(markdown):
    tokens = GITHUB.parse(markdown)
    return [part.type for token in tokens for part in (token, *(token.children or ()))]


def words(markdown):
    return [part.content for token in GITHUB.parse(markdown) for part in token.children or ()]


@pytest.mark.parametrize("others", [[], [LEAN.but(name="zz", seconds=300)]], ids=["one", "many"])
@pytest.mark.parametrize("name", MARKUP)
def test_markdown(tmp_path, name, others):
    hostile, plain = (
        report_on(tmp_path / folder, LEAN.but(name=text, vcpus=8, exit_code=137), *others).render(
            "markdown"
        )
        for folder, text in (("hostile", name), ("plain", "plain"))
    )
    assert structure(hostile) == structure(plain)
    assert any(text.startswith(name) for text in words(hostile))
    assert "@everyone" not in hostile


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\uff1d1"])
def test_csv_holds_no_formula(tmp_path, name):
    (row,) = csv.DictReader(io.StringIO(report_on(tmp_path, LEAN.but(name=name)).render("csv")))
    assert row["name"] == row["step"] == "'" + name.replace("\t", " ")


def test_csv_quotes_names_and_leaves_unknown_empty(tmp_path):
    report = report_on(tmp_path, LEAN.but(name='a, "b"; é', instance=None), prices=None)
    (row,) = csv.DictReader(io.StringIO(report.render("csv")))
    assert (row["name"], row["cost"], row["exit_code"]) == ('a, "b"; é', "", "0")
