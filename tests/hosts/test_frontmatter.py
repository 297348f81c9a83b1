import pytest
import yaml

from orrery_engine.hosts.frontmatter import Frontmatter


@pytest.mark.parametrize(
    "written",
    ["opus", "4.10", "null", "a/b.c-d_e", "0x1F", "opus # the best", "'opus'", "opus  ", "op us", "opus\n  plus", "é"],
)
def test_a_pin_reads_as_yaml_has_it(tmp_path, written):
    head = f"model: {written}\n\nname: scout\n"
    (tmp_path / "scout.md").write_text(f"---\n{head}---\n", encoding="utf-8")
    assert Frontmatter(tmp_path / "scout.md").text("model") == yaml.load(head, yaml.BaseLoader)["model"]
