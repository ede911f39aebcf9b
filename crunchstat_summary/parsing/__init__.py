"""From the bytes of a log to totals and series.

blocks -> tokens -> grammar -> scan -> streams, cpu, tracks -> statlog
"""
