"""A script that installs conda-forge's Postgres: `download.py VERSIONS CACHE`.

Progress goes to stderr, and the cause of a failure to stdout.
"""

import asyncio
import shutil
import sys
from pathlib import Path

# An installation has its path compiled in, so it cannot be built aside and renamed into place.
COMPLETE_MARKER = "installation-complete"


async def download(versions: str, cache: Path) -> None:
    import rattler  # Only the `local` extra has it.

    _report("looking for Postgres on conda-forge (needed once)")
    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {versions}"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    version = next(record.version for record in records if record.name.normalized == "postgresql")
    megabytes = sum(record.size or 0 for record in records) / 1e6
    prefix = cache / f"postgres-{version}"

    _report(f"fetching Postgres {version} ({megabytes:.0f} MB) into {prefix}")
    if prefix.exists():
        shutil.rmtree(prefix)
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=True)
    (prefix / COMPLETE_MARKER).touch()
    _report(f"Postgres {version} is installed")


def _report(progress: str) -> None:
    print(f"perdure: {progress}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        asyncio.run(download(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        print(error)
        sys.exit(1)
