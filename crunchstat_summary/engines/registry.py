"""The list of engines."""

from typing import TYPE_CHECKING

from .cwl.arvados import ArvadosCwl
from .cwl.standard import Cwl
from .engine import Engine
from .nextflow import NextflowConfig
from .plain import Plain
from .sbatch.engine import Sbatch

if TYPE_CHECKING:
    from ..model.container import Container

PLAIN = Plain()
# Of several that share a format, the first writes the advice that names no language.
ENGINES: list[Engine] = [
    Cwl(),
    ArvadosCwl(),
    NextflowConfig(),
    Sbatch(),
    PLAIN,
]


def engine_of(container: "Container") -> Engine:
    """The engine that decides what a container asks for. An unknown one gets plain words."""
    for engine in ENGINES:
        if engine.key == container.engine:
            return engine
    return PLAIN


def engines_by_format() -> dict[str, Engine]:
    """Each format of settings, with the engine that lays it out."""
    by_format: dict[str, Engine] = {}
    for engine in ENGINES:
        if engine.format:
            by_format.setdefault(engine.format, engine)
    return by_format
