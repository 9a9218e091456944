import json
import os
import subprocess
import sys

import pytest

from tests.support.office import a_statement, an_inquiry


@pytest.fixture
def folder(tmp_path):
    """An inquiry, its reply, and a reply to an inquiry that is not in the list."""
    (tmp_path / "inquiries.json").write_text(json.dumps([an_inquiry()]))
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail/a.eml").write_bytes(a_statement(subject="[red]Your\x1b[2J letter"))
    (tmp_path / "mail/b.eml").write_bytes(a_statement(number=5))
    return tmp_path


@pytest.fixture
def sortroom(folder):
    def run(*arguments, **variables):
        command, environment = [sys.executable, "-m", "app", *arguments], os.environ | variables
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run
