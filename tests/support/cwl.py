"""CWL files, checked and patched with the real tools."""

import os
import subprocess
import sys
from pathlib import Path


def is_valid(path):
    command = [Path(sys.executable).with_name("cwltool"), "--validate", path]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def apply(patch, folder):
    ceiling = {"GIT_CEILING_DIRECTORIES": str(Path(folder).parent)}
    subprocess.run(
        ["git", "apply"], input=patch.encode(), cwd=folder, env=os.environ | ceiling, check=True
    )
