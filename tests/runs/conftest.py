import pytest

from tests.runs.parent import Parent
from tests.runs.shop import open_shop


@pytest.fixture
def shop(tmp_path):
    return open_shop(tmp_path)


@pytest.fixture
def parent(shop):
    return Parent(shop)
