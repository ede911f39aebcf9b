"""`crunchstat-record`: run a command, log its use as Arvados would, and report on that.

`command` is the command line. `child` runs the program, `tree` measures its processes, and
`recording` writes what they find as a log collection. None of them imports numpy, so that the
program starts at once and beside a small process.
"""
