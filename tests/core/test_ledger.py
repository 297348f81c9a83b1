import sqlite3
from contextlib import closing

import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.ledger import ledger_path, open_ledger
from tests.support import write


def test_the_state_folder_and_the_ledger_are_private(home):
    with open_ledger(home.context):
        assert home.context.state.stat().st_mode & 0o777 == 0o700
        assert {path.stat().st_mode & 0o777 for path in home.context.state.iterdir()} == {0o600}


def test_a_newer_ledger_is_refused_untouched(home):
    home.context.state.mkdir()
    with closing(sqlite3.connect(ledger_path(home.context))) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    before = ledger_path(home.context).read_bytes()
    with pytest.raises(OrreryError, match="newer Orrery"), open_ledger(home.context):
        pass
    assert ledger_path(home.context).read_bytes() == before


def test_a_damaged_ledger_is_named_and_kept(home):
    path = write(ledger_path(home.context), "not a database " * 100)
    with pytest.raises(OrreryError, match="restore it or move it aside"), open_ledger(home.context):
        pass
    assert path.read_text().startswith("not a database")
