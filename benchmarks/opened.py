"""Prints how many of Nextflow's task folders are opened or listed to summarize a source."""

import re
import sys

import crunchstat_summary

TASK_FOLDER = re.compile(r"/[0-9a-f]{2}/[0-9a-f]{30}")


def main(source: str) -> None:
    folders: set[str] = set()

    def note(event: str, arguments: tuple) -> None:
        if event in ("open", "os.scandir", "os.listdir"):
            folders.update(TASK_FOLDER.findall(str(arguments[0])))

    sys.addaudithook(note)
    crunchstat_summary.summarize(source, threads=1)
    print(len(folders))


if __name__ == "__main__":
    main(sys.argv[1])
