import re
import tomllib
from pathlib import Path

import pytest

from tests.manual import DOCS, regenerated

ROOT = DOCS.parent


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_the_manual_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text()
    assert regenerated(text) == text, "Run `make docs`."
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (page.parent / link).exists()] == []


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [Path(path).parent.relative_to(ROOT) for path in ROOT.glob("orrery_*/**/__init__.py")]
    assert set(listed) == {".".join(package.parts) for package in found} | {"orrery_tui.styles"}
