"""Install one conda-forge package into a folder: `python conda.py PACKAGE VERSION PREFIX`.

`programs` runs this as a process of its own, and sees to locking and to unfinished folders.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path) -> None:
    downloads = prefix / ".downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", execute_link_scripts=False, show_progress=False
    )
    shutil.rmtree(downloads, ignore_errors=True)


if __name__ == "__main__":
    package, version, prefix = sys.argv[1:]
    try:
        asyncio.run(install(f"{package} {version}.*", Path(prefix)))
    except Exception as error:
        sys.exit(str(error))
    # Rattler's native threads may still be running, and must not meet a half-closed interpreter.
    os._exit(0)
