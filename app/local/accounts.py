"""Who runs a server that refuses to run as root, and which folders that account can reach."""

import os
import pwd
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.errors import Unavailable


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    def take(self, folder: Path) -> None:
        """Make the folder and all in it this account's, as after a restore from a backup."""
        if folder.stat().st_uid == self.uid:
            return
        # The folder itself goes last, so that an interrupted hand-over is taken up again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)


def is_root() -> bool:
    return os.geteuid() == 0


def server_account() -> Account:
    """The current user, or an unprivileged one in place of root."""
    if not is_root():
        return Account(os.geteuid(), os.getegid())
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            entry = pwd.getpwnam(name)
            return Account(entry.pw_uid, entry.pw_gid)
    raise Unavailable(
        "PostgreSQL does not run as root, and this machine has no user 'postgres' or 'nobody'. "
        "Add one of them, or run Sortroom as an ordinary user."
    )


def server_can_reach(folder: Path) -> bool:
    """Whether `server_account` may pass through this folder and all above it, as far as they exist."""
    if not is_root():
        return True
    folder = folder.resolve()
    return all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents) if step.exists())
