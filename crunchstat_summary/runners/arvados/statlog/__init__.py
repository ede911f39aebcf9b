"""The parser of stat lines: from the bytes of a log to its totals and series.

`log.read_stat_log` takes a file through these modules:

- `blocks` cuts it into blocks of whole lines.
- `tokens` takes the digits out of a block. What is left of a line is its shape.
- `grammar` says what each shape means, by what `categories` knows of Arvados's fields.
- `scan` converts the numbers of all lines of one layout at once, into `samples`.
- `accumulator` adds each block to the `counters` and `series` of its `task`.

Lines that are no samples go to `lifecycle` if crunch-run wrote them, and to `job` for Crunch v1.
"""
