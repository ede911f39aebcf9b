"""The list of runners."""

from .arvados import Arvados
from .nextflow import Nextflow
from .runner import Runner
from .saved import SavedReports
from .slurm import Slurm

# The first that recognizes a file reads it, so those that go by its name alone come last.
RUNNERS: list[Runner] = [
    Slurm(),
    Nextflow(),
    SavedReports(),
    Arvados(),
]
