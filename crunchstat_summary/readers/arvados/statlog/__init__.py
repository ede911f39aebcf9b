"""From the bytes of a log to totals and series.

blocks -> edges -> tokens -> grammar -> scan -> fold (stream, cpu, tracks) -> statlog
"""
