"""`crunchstat-record`: run a command, log its use as Arvados would, and report on that.

`command` is the command line, and `recorder` its loop. `child` runs the program, a `meter` such as
`tree` measures it, and `log_writer` writes what they find as a log collection, in the folder that
`job` gives it. None of them imports numpy, so that the program starts at once and beside a small
process.
"""
