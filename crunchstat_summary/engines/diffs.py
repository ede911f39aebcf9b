"""Unified diffs that `git apply` and `patch -p1` both take."""

import difflib
import os
import re


def unified_diff(path: str, before: str, after: str) -> str:
    """The diff of one file, which `path` leads to from the current folder."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    path = path.replace(os.sep, "/") + ("\t" if " " in path else "")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(old, new, f"a/{path}", f"b/{path}")
    )
