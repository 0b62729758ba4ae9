"""Programs that an example needs, on a machine that has only Python."""

import asyncio
import os
import shutil

import rattler
from platformdirs import user_cache_path


def path_with(*programs):
    """A PATH on which they are found. Those that are missing are fetched from conda-forge, once."""
    home = user_cache_path("pas2") / "test-programs"
    path = f"{os.environ['PATH']}{os.pathsep}{home / 'bin'}"

    async def install():
        wanted = [name for name in programs if not shutil.which(name)]
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=virtual)
        await rattler.install(records, target_prefix=home, show_progress=False)

    if not all(shutil.which(name, path=path) for name in programs):
        asyncio.run(install())
    return path
