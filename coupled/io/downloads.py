"""The named corpora's files: fetched once, checked, and kept in a cache."""

import csv
import os
import warnings
from pathlib import Path

from coupled import progress
from coupled.errors import InputError

with warnings.catch_warnings(action="ignore"):  # in a notebook, its progress bar asks for widgets
    import pooch

USER_CACHE = pooch.os_cache("coupled")
MANIFEST = Path(__file__).with_name("manifest.tsv")


def cache_folder() -> Path:
    return Path(os.environ.get("COUPLED_DATA") or USER_CACHE).expanduser().resolve()


def manifest(folder: str) -> list[dict[str, str]]:
    """The path, sha256 and url of each file in one of the cache's folders, in name order."""
    with MANIFEST.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return sorted(
            (r for r in rows if r["path"].startswith(f"{folder}/")), key=lambda r: r["path"]
        )


def fetch(folder: str) -> list[Path]:
    paths = []
    for entry in manifest(folder):
        path = cache_folder() / entry["path"]
        if not path.exists():
            progress.announce(f"Downloading {entry['path']}")
        try:
            pooch.retrieve(entry["url"], entry["sha256"], path.name, path.parent)
        except ValueError as error:
            raise InputError(f"The download of {entry['url']} has the wrong checksum.") from error
        except OSError as error:
            raise InputError(
                f"Could not download {entry['url']} ({type(error).__name__}). If you are offline, "
                f"fetch it elsewhere and save it as {path}, or set COUPLED_DATA to a folder that "
                "holds the corpora. The demo needs no download."
            ) from error
        paths.append(path)
    return paths
