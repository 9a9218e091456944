"""`with_sortroom` as the released commit has it, run by that commit's code."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.queue.contenders import Send
from benchmarks.queue.stage import Stage
from tests.support import releases

TUNINGS = [{"concurrent_jobs": 1}]

_START = """
import sys
from pathlib import Path
from benchmarks.queue.contenders.with_sortroom import Stage, sender, work
stage = Stage(sys.argv[1], sys.argv[2], Path())
"""
_SEND = "with sender(stage) as send: [send(int(line)) for line in sys.stdin]"


def _command(stage: Stage, code: str) -> list[str]:
    return [sys.executable, "-c", _START + code, stage.database_url, stage.redis_url]


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    checkout, numbers = releases.unpack(stage.folder / "released"), list[int]()
    yield numbers.append
    lines = "\n".join(map(str, numbers))
    subprocess.run(_command(stage, _SEND), cwd=checkout, input=lines, text=True, check=True)


def work(stage: Stage, **tuning: Any) -> None:
    os.chdir(stage.folder / "released")
    os.execv(sys.executable, _command(stage, f"work(stage, **{tuning!r})"))
