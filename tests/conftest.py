import os
import time

import pytest
from hypothesis import settings

from tests.support import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# Only what the test tools themselves need is let through.
KEPT = ("PATH", "PYTEST_", "TEXTUAL_SNAPSHOT_")


@pytest.fixture(autouse=True)
def empty_environment(tmp_path, monkeypatch):
    """No test may see the real home folder, a host's variables or a key."""
    for name in [name for name in os.environ if not name.startswith(KEPT)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "no-home"))
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path.resolve() / "dev")
