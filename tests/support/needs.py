"""What the tests need beyond Python packages."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(what, how):
    """Skip, or fail where everything is meant to be installed."""
    stop = pytest.fail if os.environ.get("SCORESQL_TEST_REQUIRE_ALL") else pytest.skip
    stop(f"{what} is missing: {how}")


def reference_folder():
    folder = ROOT.parent / "shared" / "reference"
    if not folder.is_dir():
        missing("../shared/reference", "put the project's shared folder beside this clone")
    return folder
