"""`make surface`: regenerates the tool definitions, and records the surface's digest."""

import json
from pathlib import Path

from orrery_engine.mcp.tools import TOOLS
from orrery_engine.setup.surface import PROMPTS, current_surface

BASELINE = Path(__file__).with_name("surface.sha256")


def definitions():
    return [tool.definition() for tool in TOOLS.values()]


if __name__ == "__main__":
    (PROMPTS / "tools.json").write_text(json.dumps(definitions(), indent=1) + "\n")
    BASELINE.write_text(current_surface().digest + "\n")
