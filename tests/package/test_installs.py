"""The built wheel and an install from git, each in a clean environment outside the checkout. `make test-package`."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from orrery_engine import __version__
from orrery_engine.setup.surface import current_surface
from tests.mcp.baseline import BASELINE
from tests.mcp.test_server import chat_in
from tests.setup.helpers import tree
from tests.terminal import Terminal

pytestmark = pytest.mark.package
ROOT = Path(__file__).parents[2]
INSTALLING = dict(os.environ)  # Only pip gets it: it must find the packages as this machine does.


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, tmp_path_factory):
    place = tmp_path_factory.mktemp(request.param)
    source = next((ROOT / "dist").glob("*.whl")) if request.param == "wheel" else f"git+file://{ROOT}"
    for command in ([sys.executable, "-m", "venv", "."], ["bin/pip", "install", "--quiet", source]):
        subprocess.run(command, cwd=place, env=INSTALLING, check=True, timeout=600)
    return place / "bin"


def test_the_dashboard_plays_the_demo_in_its_styles(home, programs):
    env = home.context.child_env()
    assert __version__ in subprocess.check_output([programs / "orrery", "--version"], env=env, text=True)
    with Terminal([programs / "orrery-tui", "--demo"], env) as terminal:
        terminal.wait_for("✓ proven", 60)
        assert "╭".encode() in terminal.output
        terminal.press("2")
        terminal.wait_for("Add total")


async def test_the_server_has_the_pinned_surface_and_installs(home, programs):
    async with chat_in(home, programs=programs) as chat:
        listed = (await chat.client.list_tools()).tools
        assert [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed] == current_surface().tools
        assert (await chat.call("get_setup_status"))["toolsDigest"] == BASELINE.read_text().strip()
        await chat.save()
        token = (await chat.call("render_client_adapter"))["confirmationToken"]
        await chat.call("install_client_adapter", confirmationToken=token)
        assert (len(tree(home)), (await chat.call("validate_configuration"))["valid"]) == (3, True)
        for tool in ("uninstall_client_adapter", "reset_configuration"):
            await chat.call(tool, confirmationToken=(await chat.call(tool))["confirmationToken"])
        assert (tree(home), (await chat.call("get_setup_status"))["status"]) == ({}, "missing")


def test_it_holds_every_file_of_the_source_and_no_other(programs):
    def files(root):
        walks = (os.walk(root / package, followlinks=True) for package in ("orrery_engine", "orrery_tui"))
        found = (Path(folder, name) for walk in walks for folder, _, names in walk for name in names)
        return {path.relative_to(root) for path in found if path.suffix != ".pyc"}

    assert files(next(programs.parent.glob("lib/*/site-packages"))) == files(ROOT)


def test_the_checksums_and_the_bill_of_materials():
    sums = dict(reversed(line.split()) for line in (ROOT / "dist/SHA256SUMS").read_text().splitlines())
    files = (path for path in (ROOT / "dist").iterdir() if path.name != "SHA256SUMS")
    assert sums == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    bill = json.loads((ROOT / "dist/orrery.cdx.json").read_text())
    names = {component["name"].lower() for component in bill["components"]}
    assert (bill["bomFormat"], {"textual", "mcp", "msgspec"} <= names, "pytest" in names) == ("CycloneDX", True, False)
