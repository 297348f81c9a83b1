import re

import pytest

from tests.manual import DOCS, regenerated

ROOT = DOCS.parent


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_the_manual_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text()
    assert regenerated(text) == text, "Run `make docs`."
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (page.parent / link).exists()] == []
