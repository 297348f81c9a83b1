"""The wizard, uninstall, the digest review and the doctor, by keyboard alone. Each screen is also a snapshot."""

from datetime import UTC, datetime

import pytest
from msgspec import structs

from orrery_engine.setup import installing, store
from orrery_engine.setup.approvals import approvals
from orrery_engine.setup.surface import has_changed
from orrery_tui.app import OrreryApp
from tests.rig import Codex
from tests.setup.helpers import approve_instead, here, install, older_surface, tree
from tests.support import write
from tests.tui.driving import running, screen_text, see, settle

# Each step is the keys to press, and what must then appear.
WIZARD = {
    "host": ("i", "1 of 4"),
    "scope": ("enter", "2 of 4"),
    "pins": ("down enter", "3 of 4"),
    "pins_refused": ("a u t o", "is an alias"),
    "preview": ("ctrl+u g p t minus x enter", "4 of 4"),
    "every_project": ("y", "Install them for all your projects?"),
    "installed": ("A", "To let its chats"),
}


async def walk(pilot, *steps):
    for keys, text in steps:
        await pilot.press(*keys.split())
        await see(pilot, text)


def as_before_an_upgrade(home, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(installing, "current_surface", older_surface)
        sol = install(home, "claude-code")["advisor"]
    approve_instead(home, older_surface())
    return sol


@pytest.fixture(autouse=True)
def with_codex(home):
    write(home.path / ".codex/config.toml", "# mine\n")


async def test_install_connect_and_uninstall(home):
    async with running(home, (80, 24)) as pilot:
        await walk(pilot, *list(WIZARD.values())[:-1])
        await pilot.press("y", "enter")
        assert list(tree(home)) == [".codex/config.toml"]
        await walk(pilot, WIZARD["installed"], ("c", "Add the guard"), ("n", "+ [mcp_servers.orrery]"))
        await walk(pilot, ("y", "start read-only hosts"), ("y", "You can then ask it"))
        assert 'model = "gpt-x"' in (home.path / ".codex/agents/orrery-routine.toml").read_text()
        await walk(pilot, ("enter", "~/shop · codex"), ("", "gpt-x"), ("u", "Remove the roles"), ("y", "Uninstalled"))
    assert sorted(tree(home)) == [
        ".codex/config.toml",
        ".codex/skills/orrery-setup/SKILL.md",
        ".codex/skills/orrery/SKILL.md",
    ]
    assert [str(each.right) for each in approvals(home.context)] == ["start read-only hosts"]


async def test_escape_goes_back_and_loses_nothing(home):
    async with running(home) as pilot:
        await walk(pilot, *list(WIZARD.values())[:-1])
        await walk(pilot, *(("escape", text) for text in ("4 of 4", "3 of 4", "2 of 4", "1 of 4", "i install")))
        await walk(pilot, ("i", "1 of 4"), ("enter", "▌Every project"), ("enter", "gpt-x"))
    assert store.profiles(home.context, here(home)) == []


async def test_a_bad_pin_stops_the_form_and_the_real_codex_offers_its_models(home):
    home.context = structs.replace(home.context, env={"PATH": str(Codex.program().parent)})
    async with running(home) as pilot:
        await walk(pilot, WIZARD["host"], WIZARD["scope"], ("enter", "Codex lists: "))
        await walk(
            pilot,
            ("g p t minus 5 full_stop 6 minus l", "gpt-5.6-luna"),
            ("right tab u l t r a enter", "would fail to spawn"),
        )
        assert "3 of 4" in screen_text(pilot.app)


async def test_a_file_in_the_way_cannot_be_confirmed(home):
    write(home.workspace / ".codex/agents/orrery-high.toml", "mine")
    before = tree(home)
    async with running(home) as pilot:
        await walk(
            pilot, WIZARD["host"], WIZARD["scope"], ("enter", "3 of 4"), ("enter", "is not Orrery's"), ("y", "4 of 4")
        )
    assert tree(home) == before


async def test_digest_review_approves_and_refreshes(home, monkeypatch):
    sol = as_before_an_upgrade(home, monkeypatch)
    async with running(home) as pilot:
        await walk(
            pilot, ("", "tools changed (d)"), ("i", "new tool: reset_configuration"), ("enter escape", "i install")
        )
        assert has_changed(home.context)
        await walk(pilot, ("d", "Digest review"), ("y", "refresh the files too?"))
        assert (has_changed(home.context), "Only read." in sol.read_text()) == (False, False)
        await walk(pilot, ("y", "Done."))
        assert "Only read." in sol.read_text()


async def test_the_doctor_repairs(home):
    path = install(home, "claude-code")["high"]
    path.unlink()
    async with running(home) as pilot:
        await walk(
            pilot, ("o", "is missing"), ("f", "Write the saved pins again"), ("enter", "create "), ("y", "Done.")
        )
        assert path.exists()


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@pytest.mark.parametrize("name", [*WIZARD, "uninstall", "uninstalled", "digest", "refresh", "doctor", "hosts"])
def test_snapshots(home, snap_compare, monkeypatch, name, size):
    home.context = structs.replace(home.context, now=lambda: datetime(2027, 1, 2, tzinfo=UTC))
    if name in WIZARD:
        steps = list(WIZARD.values())[: list(WIZARD).index(name) + 1]
    elif name in ("digest", "refresh"):
        as_before_an_upgrade(home, monkeypatch)
        steps = [("", "tools changed"), ("d", "Digest review"), *[("y", "files too?")] * (name == "refresh")]
    else:
        install(home)["high"].unlink()
        steps = [("", "~/shop · codex")] + {
            "uninstall": [("u", "Remove the roles")],
            "uninstalled": [("u", "Remove the roles"), ("y", "Uninstalled")],
            "doctor": [("o", "Seen on disk")],
            "hosts": [("P", "need not bind"), ("e", "must bind"), ("m", "least frontmatter-flag")],
        }[name]

    async def drive(pilot):
        await settle(pilot)
        await walk(pilot, *steps)
        await pilot.pause(1.2)  # The screen behind looks at the setup once a second.
        await settle(pilot)

    assert snap_compare(OrreryApp(home.context, home.workspace), terminal_size=size, run_before=drive)


async def test_the_doctor_does_not_offer_to_rebuild_a_project_that_has_moved(home):
    install(home)
    async with running(home) as pilot:
        home.workspace.rename(home.path / "moved")
        await walk(pilot, ("o", "Run `orrery adopt` where"), ("f", "Forget the projects"))
        assert "Write the saved pins" not in screen_text(pilot.app)


async def test_a_host_is_connected_without_the_wizard(home):
    async with running(home) as pilot:
        await walk(pilot, ("C", "Connect · Host"), ("enter", "Add the guard"), ("n", "+ [mcp_servers.orrery]"))
        await walk(pilot, ("y", "No usual test command"), ("n", "Restart Codex"))
    assert "[mcp_servers.orrery]" in (home.path / ".codex/config.toml").read_text()


async def test_a_sheets_keys_can_be_clicked(home):
    async with running(home, (80, 24)) as pilot:
        await walk(pilot, WIZARD["host"])
        y, line = next((y, line) for y, line in enumerate(screen_text(pilot.app).split("\n")) if "enter choose" in line)
        await pilot.click(offset=(line.index("choose"), y))
        await see(pilot, "2 of 4")
