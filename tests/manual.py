"""The generated parts of the manual. `make docs` rewrites them; a test holds them to the product."""

import asyncio
import os
import re
import tempfile
import time
from pathlib import Path

import click

from orrery_engine.cli.group import orrery
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.planner import GUARANTEES, guarantees
from orrery_engine.setup.surface import current_surface
from orrery_tui.actions import GROUPS
from orrery_tui.main import dashboard

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def keys():
    rows = [
        [group * (each is actions[0]), f"`{each.shown_keys.replace(' ', '` `')}`", each.title, each.explanation]
        for group, actions in GROUPS.items()
        for each in actions
    ]
    return table(["", "Key", "Action", ""], rows)


def commands():
    def pages(command, path):
        context = click.Context(
            command, info_name=path, terminal_width=110, max_content_width=110, help_option_names=[]
        )
        if isinstance(command, click.Group):
            for name in command.list_commands(context):
                yield from pages(command.get_command(context, name), f"{path} {name}")
        else:
            yield f"### {path}\n\n```text\n{command.get_help(context)}\n```\n"

    return "\n".join([*pages(dashboard, "orrery-tui"), *pages(orrery, "orrery")])


def capabilities():
    rows = []
    for host in ADAPTERS.values():
        can = host.capabilities
        source = "Run" if can.ran else "From its documentation, not run"
        rows.append([host.title, f"`{can.project_roles}`", f"`{can.user_roles}`", *guarantees(can)[:-1], source])
    notes = [
        f"- **{host.title}.** {' '.join(filter(None, (host.capabilities.project_needs, *host.capabilities.caveats)))}\n"
        for host in ADAPTERS.values()
        if host.capabilities.caveats
    ]
    header = ["Host", "Project roles", "User roles", *(name[0].upper() + name[1:] for name in GUARANTEES)]
    return table(header, rows) + "\n" + "".join(notes)


def tools():
    def row(tool):
        schema, hints = tool["inputSchema"], tool["annotations"]
        names = [f"`{name}{'' if name in schema.get('required', ()) else '?'}`" for name in schema["properties"]]
        hint = "Read-only. " if hints["readOnlyHint"] else "Destructive. " if hints["destructiveHint"] else ""
        return [f"`{tool['name']}`", ", ".join(names), hint + tool["description"]]

    return table(["Tool", "Arguments", "Does"], map(row, current_surface().tools))


GENERATORS = {"keys": keys, "commands": commands, "capabilities": capabilities, "tools": tools}


def regenerated(text):
    return BLOCK.sub(lambda block: block[1] + GENERATORS[block[2]]() + block[3], text)


async def take_screenshot():
    import resvg_py

    from tests.support import Home
    from tests.tui.driving import press, running, tell_story

    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder).resolve())
        tell_story(home, steps_left=0)
        async with running(home, size=(184, 42)) as pilot:
            await press(pilot, *"jjjj")
            picture = pilot.app.export_screenshot(title="orrery-tui").replace("Fira Code", "DejaVu Sans Mono")
    (DOCS / "dashboard.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=picture)))


if __name__ == "__main__":
    os.environ.clear()
    os.environ["TZ"] = "UTC"
    time.tzset()
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text()))
    asyncio.run(take_screenshot())
