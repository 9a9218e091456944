"""The `sortroom` command in this process. Not for one that sets up logging or takes signals."""

import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess
from unittest.mock import patch

from app.cli import main


def call(arguments, folder, environment):
    command, out, err = ["sortroom", *map(str, arguments)], StringIO(), StringIO()
    with (
        chdir(folder),
        patch.dict(os.environ, environment),
        patch.object(sys, "argv", command),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            status = main()
        except SystemExit as end:
            status = end.code
    if isinstance(status, str):  # as the interpreter ends on a message
        print(status, file=err)
        status = 1
    return CompletedProcess(command, status or 0, out.getvalue(), err.getvalue())
