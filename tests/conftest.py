import os
import shutil
from pathlib import Path

import pytest


def need(present, reason):
    """Skip where something is absent, except in CI, which provides everything."""
    if not present:
        (pytest.fail if os.environ.get("COUPLED_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("COUPLED_DATA", "no folder"))
    need((folder / "amazon").is_dir(), "set COUPLED_DATA to a folder with the real corpora")
    return folder


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    need(path, "put chromium on PATH")
    return path
