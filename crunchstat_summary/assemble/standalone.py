"""The steps of jobs that were submitted by themselves, outside any workflow."""

import posixpath
from collections.abc import Sequence

from ..model.container import Container
from ..model.groups import grouped


def separate_namesakes(jobs: Sequence[Container]) -> None:
    """Jobs that only share a name, such as `wrap`, get a step for each user and folder."""
    for name, namesakes in grouped(jobs, lambda job: job.step).items():
        by_user = grouped(namesakes, lambda job: job.user)
        for user, own in by_user.items():
            by_folder = grouped(own, lambda job: job.work_folder)
            places = _short_names(list(filter(None, by_folder))) if len(by_folder) > 1 else {}
            for folder, members in by_folder.items():
                marks = [user if len(by_user) > 1 else None, places.get(folder or "")]
                step = f"{name} ({', '.join(filter(None, marks))})" if any(marks) else name
                for job in members:
                    job.step = step


def _short_names(folders: Sequence[str]) -> dict[str, str]:
    """Each folder's own name, or its whole path where that alone tells it from the others."""
    return {
        folder: name if len(alike) == 1 and name else folder
        for name, alike in grouped(folders, posixpath.basename).items()
        for folder in alike
    }
