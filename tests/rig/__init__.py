"""Runs the real coding-agent hosts against a scripted model.

home, workspace = make_home(tmp_path)
host = Codex(home, workspace)
host.add_role("orrery_routine", "gpt-5.6-terra", "high")
result = host.run({"parent": [Delegate("orrery_routine")], "worker": [Write("a.txt", "hi\\n"), Say("Done.")]})
assert {request.model for request in result.requests_of("worker")} == {"gpt-5.6-terra"}
"""

from tests.rig.home import make_home
from tests.rig.hosts.base import Host, Result
from tests.rig.hosts.claude_code import ClaudeCode
from tests.rig.hosts.codex import Codex
from tests.rig.hosts.copilot import Copilot
from tests.rig.hosts.gemini import Gemini
from tests.rig.steps import Call, Delegate, Fail, FollowUp, Kill, Read, Say, Shell, Write, marker, recall

__all__ = [
    "Call",
    "ClaudeCode",
    "Codex",
    "Copilot",
    "Delegate",
    "Fail",
    "FollowUp",
    "Gemini",
    "Host",
    "Kill",
    "Read",
    "Result",
    "Say",
    "Shell",
    "Write",
    "make_home",
    "marker",
    "recall",
]
