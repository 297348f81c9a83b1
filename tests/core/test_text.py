import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orrery_engine.core.text import printable, short_count, short_duration


@given(st.text())
def test_no_control_character_survives(text):
    assert not [letter for letter in printable(text) if unicodedata.category(letter) == "Cc"]


def test_escapes_are_shown_and_other_text_is_kept():
    assert printable("\x1b[31m\u202e合計 [b]") == "␛[31m\ufffd合計 [b]"


@pytest.mark.parametrize(
    ("count", "shown"),
    [(0, "0"), (999, "999"), (1000, "1.0k"), (99_960, "100k"), (999_600, "1.0M"), (12_345_678, "12.3M")],
)
def test_short_count(count, shown):
    assert short_count(count) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"), [(-1, "0s"), (59.9, "59s"), (134, "2m14s"), (3660, "1h01m"), (1e6, "11d")]
)
def test_short_duration(seconds, shown):
    assert short_duration(seconds) == shown
