"""The code of a released commit, to run beside today's."""

import io
import subprocess
import tarfile

from tests.support.processes import ROOT

RELEASED = "cafe951"


def unpack(folder, commit=RELEASED):
    """Returns the folder, for PYTHONPATH. None in a clone that lacks the commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return folder
