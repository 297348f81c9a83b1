"""Markup and terminal escapes in a title, a path, a model's name and a finding stay text everywhere."""

from msgspec import structs

from orrery_engine.council import errands
from tests.council.test_votes import council
from tests.runs.parent import Parent
from tests.runs.shop import open_shop
from tests.tui.driving import press, running, screen_text, see

NASTY = "[/b][@click=app.quit]\x1b]0;x\x07\x1b[2J\u202e"
SHOWN = "[/b][@click=app.quit]␛]0;x␇␛[2J"


def is_inert(text):
    return not set(text) & set("\x1b\x07\u202e")


async def test_everywhere(tmp_path):
    home = open_shop(tmp_path)
    parent, file = Parent(home), f"src/{NASTY.replace('/', '')}.py"
    parent.open(objective=NASTY, files=["src"], verification=["cat src/*"])
    parent.work({file: f"{NASTY}\n"})
    parent.verify()
    parent.review(f"{NASTY}\nVERDICT: fix-first")
    worker = parent.agent("routine", title=f"{NASTY.replace('/', '')}_{parent.id}_work", model=NASTY)
    assert parent.prove().state == "stopped"
    said = f"{NASTY}\nPOSITION 1: {NASTY} | {NASTY}"
    errand = council((said, said), topics=(NASTY,), workspace=str(home.workspace))
    errands.add(home.context, structs.replace(errand, title=SHOWN))
    home.run("memory", "write", NASTY)

    report = home.path / "report.md"
    for command in (
        *(["runs"], ["runs", parent.id], ["runs", parent.id, "--revert"], ["spec", "status"], ["gate"], ["lanes"]),
        *(["prove", worker], ["magi", "--show", "c1", "--output", report], ["delegate", "--list"]),
    ):
        done = home.run(*command)
        assert (is_inert(done.stdout + done.stderr), "[@click=app.quit]␛" in done.stdout) == (True, True), command
    assert is_inert(report.read_text() + home.run("memory", "read").stdout)

    async with running(home, (220, 60)) as pilot:
        for key in (
            "1",
            "enter",
            "escape",
            "2",
            "enter",
            *["right"] * 5,
            "escape",
            "R",
            "escape",
            "3",
            "enter",
            "escape",
            "6",
        ):
            await press(pilot, key)
            await see(pilot, "[@click=app.quit]")
            assert is_inert(screen_text(pilot.app)), key
