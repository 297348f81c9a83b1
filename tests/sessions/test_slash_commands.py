import pytest
from msgspec import structs

from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup import connecting
from orrery_engine.setup.mending import plan_refresh
from orrery_engine.setup.surface import current_surface
from tests.setup.helpers import apply
from tests.support import append

NAMES = {"delegate", "sessions", "resume", "phantom", "magi", "spec", "spec-verify", "spec-implement", "spec-status"}


@pytest.mark.parametrize("client", ["claude-code", "gemini"])
def test_commands_are_refreshed_and_removed_unless_edited(home, client, monkeypatch):
    adapter, surface = ADAPTERS[client], current_surface()
    adapter.home(home.context).mkdir()
    (home.path / "dotfiles").mkdir()
    (adapter.home(home.context) / "commands").symlink_to(home.path / "dotfiles")
    apply(home, connecting.plan_connect, adapter, home.workspace)
    files = {path.stem: path for path in home.path.glob("dotfiles/orrery/*")}
    assert files.keys() == NAMES

    append(files["magi"], "# mine\n")
    newer = {f"commands/{name}.md": f"About {name}\nWORDS\n\nNewer {name}.\n" for name in NAMES}
    monkeypatch.setattr(connecting, "current_surface", lambda: structs.replace(surface, texts=surface.texts | newer))
    apply(home, plan_refresh)
    assert {name for name, path in files.items() if f"Newer {name}." in path.read_text()} == NAMES - {"magi"}

    apply(home, connecting.plan_disconnect, adapter, home.workspace)
    assert list(home.path.glob("dotfiles/orrery/*")) == [files["magi"]]
