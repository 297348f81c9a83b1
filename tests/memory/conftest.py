import pytest

from tests.memory.people import Person


@pytest.fixture
def one(tmp_path):
    return Person(tmp_path / "one")


@pytest.fixture
def two(tmp_path):
    return Person(tmp_path / "two")
