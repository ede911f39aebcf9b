"""`crunchstat-cwltool`: run the real cwltool, record each of its jobs, and report on them.

`command` is the command line. `hooks` is all that touches cwltool, `run` keeps the recordings of
one run, and `launch` is the process that stands between cwltool and each job's program.
"""
