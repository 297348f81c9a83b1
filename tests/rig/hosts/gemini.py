"""Drives the Gemini CLI."""

import json

from tests.rig.hosts.base import DUMMY_KEY, Host, path_with_node, program_from_npm, write_file, write_markdown_role
from tests.rig.runner import SERVER_URL
from tests.rig.steps import PARENT, Call, Delegate, FollowUp, Read, Say, Shell, Write

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Host):
    client = "gemini"
    default_model = "gemini-3.8-flash"
    allow_writes = ("--approval-mode", "yolo")

    def __init__(self, home, workspace, model=None):
        super().__init__(home, workspace, model)
        settings = self.home / ".gemini" / "settings.json"
        if not settings.exists():
            write_file(settings, json.dumps(SETTINGS))

    @classmethod
    def program(cls):
        return program_from_npm("gemini")

    def add_role(self, name, model, effort=None, scope="user", **extra):
        if effort:
            raise ValueError("A Gemini role file cannot hold an effort.")
        folder = (self.home if scope == "user" else self.workspace) / ".gemini" / "agents"
        return write_markdown_role(folder / f"{name}.md", name=name, model=model, **extra)

    def arguments(self, prompt, flags):
        model = [] if {"-m", "--model"} & set(flags) else ["-m", self.model]
        return ["-p", prompt, "-o", "stream-json", "--skip-trust", *model, *flags]

    def variables(self):
        return {"PATH": path_with_node(), "GOOGLE_GEMINI_BASE_URL": SERVER_URL, "GEMINI_API_KEY": DUMMY_KEY}

    def translate(self, step, actor):
        match step:
            case Say() if actor != PARENT and not actor.startswith("gemini-"):
                return [Call("complete_task", {"result": step.text})]
            case Shell():
                return [Call("run_shell_command", {"command": step.command})]
            case Read():
                return [Call("read_file", {"file_path": step.path})]
            case Write():
                return [Call("write_file", {"file_path": step.path, "content": step.text})]
            case Delegate(model=None, effort=None, background=False, fork=False):
                return [Call("invoke_agent", {"agent_name": step.role or "generalist", "prompt": step.task})]
            case Delegate() | FollowUp():
                raise ValueError(f"Gemini cannot do {step}.")
        return [step]
