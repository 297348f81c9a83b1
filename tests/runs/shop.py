"""The small project, and the specification, that the tests of runs share."""

import subprocess

from tests.rig import make_home
from tests.rig.home import bare_environment
from tests.support import Home, write

FILES = {
    "README.md": "# Shop\n",
    "cart.py": "ITEMS = []\n",
    "test_total.py": "import unittest\n\nfrom total import total\n\n\nclass Total(unittest.TestCase):\n"
    "    def test_sum(self):\n        self.assertEqual(total([1, 2]), 3)\n",
}
GOOD = "def total(prices):\n    return sum(prices)\n"
BAD = "def total(prices):\n    return 0\n"
SPEC = {
    "objective": "Add total() to the cart.",
    "files": ["total.py", "NOTES.md"],
    "interfaces": "total(prices) -> int",
    "constraints": "No new dependencies.",
    "verification": ["python3 -m unittest"],
}
SHIP, FIX_FIRST = "VERDICT: ship", "total.py:1 has no notes.\nVERDICT: fix-first"


def open_shop(tmp_path, **files):
    home = Home(make_home(tmp_path, FILES | files)[0])
    home.context.env.update(bare_environment(home.path))
    return home


def git(home, *arguments, cwd=None, check=True):
    options = {"cwd": cwd or home.workspace, "env": home.context.child_env(), "capture_output": True, "text": True}
    done = subprocess.run(["git", "-c", "protocol.file.allow=always", *map(str, arguments)], timeout=60, **options)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout if check else done


def spec_file(home, lane="routine", **changes):
    parts = SPEC | changes
    text = f"---\nlane: {lane}\nreason: One function.\n---\n" + "".join(
        f"## {part.title()}\n" + (body if isinstance(body, str) else "\n".join(f"- `{item}`" for item in body)) + "\n"
        for part, body in parts.items()
    )
    return write(home.path / "spec.md", text)
