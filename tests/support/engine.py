"""A stand-in for `docker` and `podman`, which plays a container's life in a folder of plain files.

The files start as those of a real container, from `testdata/cgroups`. Each word after the image,
`box`, is a stage of its life, such as `anon=100,file=300,cpu=2`, in MiB and seconds. As in the
real engines, the group is removed as soon as the container ends, and its parent counts the kills.

`memory.stat` is a named pipe, so that each stage lasts until it has been read, on any machine.
"""

import argparse
import json
import os
import re
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

MiB = 2**20
EARLIER_KILLS = 7  # in other containers
CGROUPS = Path(__file__).parents[2] / "testdata" / "cgroups"
LAYOUTS = sorted(path.stem for path in CGROUPS.glob("*.json"))


def install(folder, layout="docker"):
    """Put both engines in `folder`, and give an environment in which they are the ones found."""
    (root := folder / "cgroup").mkdir()
    (root / "cgroup.controllers").touch()
    for name in ("docker", "podman"):
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{__file__}" "$@"\n')
        (folder / name).chmod(0o755)
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "CRUNCHSTAT_CGROUP_ROOT": str(root), "LAYOUT": layout}


class Group:
    def __init__(self, identity, options):
        seen = json.loads((CGROUPS / f"{os.environ['LAYOUT']}.json").read_text())
        self.files = seen["files"]
        self.path = Path(os.environ["CRUNCHSTAT_CGROUP_ROOT"], seen["path"].format(id=identity))
        self.limit = int(options.memory.rstrip("m")) * MiB if options.memory else None
        limited = "container/" if "container/memory.max" in self.files else ""
        self.files[f"{limited}memory.max"] = f"{self.limit or 'max'}\n"
        self.files[f"{limited}cpu.max"] = f"{int(options.cpus * 100000) or 'max'} 100000\n"
        self.files[f"{limited}cpuset.cpus"] = f"{options.cpuset_cpus}\n"
        self.files |= {"memory.peak": "0\n", "cgroup.procs": f"{os.getpid()}\n"}
        self.set("cpu.stat", user_usec=0, system_usec=0)
        self.set("memory.stat", kernel_stack=0, pagetables=0, slab_unreclaimable=0)
        self.set("memory.stat", slab_reclaimable=0, file_writeback=0)
        (self.path / "container").mkdir(parents=True)
        self.count(EARLIER_KILLS, EARLIER_KILLS)

    def set(self, name, **counters):
        for key, value in counters.items():
            self.files[name] = re.sub(rf"(?m)^{key} \d+", f"{key} {int(value)}", self.files[name])

    def count(self, kills, shortages):
        write(self.path.parent / "memory.events", f"max 0\noom {shortages}\noom_kill {kills}\n")

    def enter(self, anon=1, file=0, shmem=0, swap=0, dirty=0, spike=0, cpu=0, written=0, kills=0):
        cache = (file + shmem) * MiB
        self.set("memory.stat", anon=anon * MiB, file=cache, shmem=shmem * MiB)
        self.set("memory.stat", file_dirty=dirty * MiB)
        self.set("cpu.stat", user_usec=cpu * 1e6)
        self.set("memory.events", oom=kills, oom_kill=kills)
        peak = max(int(self.files["memory.peak"]), max(anon, spike) * MiB + cache)
        self.files |= {"memory.peak": f"{peak}\n", "memory.swap.current": f"{swap * MiB}\n"}
        if "io.stat" in self.files:
            self.files["io.stat"] = f"259:999 rbytes=0 wbytes={written * MiB} rios=0 wios=1\n"
        for name in sorted(self.files.keys() - {"memory.stat"}):
            write(self.path / name, self.files[name])

    @contextmanager
    def being_read(self):
        """Wait for a reader, which can't come again before the block has ended."""
        if not (self.path / "memory.stat").exists():
            os.mkfifo(self.path / "memory.stat")
        with open(self.path / "memory.stat", "w") as pipe:
            os.mkfifo(self.path / "next")
            os.replace(self.path / "next", self.path / "memory.stat")
            pipe.write(self.files["memory.stat"])
            yield


def write(path, text):
    path.with_name("draft").write_text(text)
    path.with_name("draft").replace(path)


def run(options, words):
    identity = os.urandom(32).hex()
    if options.cidfile:
        Path(options.cidfile).write_text(identity)
    if os.environ["LAYOUT"] == "remote":
        return 0
    group = Group(identity, options)
    for word in words:
        stage = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", word)}
        is_over_limit = stage.get("anon", 0) * MiB > (group.limit or sys.maxsize)
        if is_over_limit or word == "machine-runs-out":  # killed too soon for its group to tell
            with group.being_read():
                group.count(kills=EARLIER_KILLS + 1, shortages=EARLIER_KILLS + is_over_limit)
                shutil.rmtree(group.path)
            return 137
        group.enter(**stage)
        with group.being_read():
            pass
    with group.being_read():
        if options.detach:
            write(group.path / "memory.stat", group.files["memory.stat"])
        else:
            shutil.rmtree(group.path)
    return options.exit


def main(arguments):
    signal.alarm(60)  # in case nothing reads
    if "run" not in arguments:  # cwltool also inspects the image, and asks for stats
        print("[{}]")
        return 0
    image = arguments.index("box")
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for option in ("--cidfile", "--memory", "--cpuset-cpus"):
        parser.add_argument(option, default="")
    parser.add_argument("--cpus", type=float, default=0)
    parser.add_argument("--exit", type=int, default=0)  # the stand-in's own
    parser.add_argument("--detach", action="store_true")
    options, _ = parser.parse_known_args(arguments[arguments.index("run") + 1 : image])
    return run(options, arguments[image + 1 :])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
