"""Rewrite the samples that are committed in `testdata/`."""

from pathlib import Path

from .samples import write_samples

write_samples(Path(__file__).resolve().parent.parent)
