"""Sparklines."""

import math

from .content.blocks import Spark

BLOCKS, ASCII = "▁▂▃▄▅▆▇█", "_.:-=+*#"


def draw(spark: Spark, levels: str = BLOCKS) -> str:
    """Only a height of nothing gets the lowest level."""
    top = len(levels) - 1
    return "".join(
        " " if height is None else levels[min(math.ceil(height * top - 0.01), top)]
        for height in spark.heights
    )
