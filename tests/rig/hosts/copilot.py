"""Drives the GitHub Copilot CLI."""

from tests.rig.hosts.base import (
    DUMMY_KEY,
    Host,
    given,
    patch_that_adds,
    path_with_node,
    program_from_npm,
    write_markdown_role,
)
from tests.rig.runner import SERVER_URL
from tests.rig.steps import Call, Delegate, FollowUp, Read, Shell, Write, recall


class Copilot(Host):
    client = "github-copilot"
    default_model = "gpt-5.5"
    allow_writes = ("--allow-all-tools",)

    @classmethod
    def program(cls):
        return program_from_npm("copilot")

    def add_role(self, name, model, effort=None, scope="user", **extra):
        root = self.home / ".copilot" if scope == "user" else self.workspace / ".github"
        keys = {"name": name, "model": model, "reasoning-effort": effort, **extra}
        return write_markdown_role(root / "agents" / f"{name}.agent.md", **keys)

    def arguments(self, prompt, flags):
        model = [] if "--model" in flags else ["--model", self.model]
        return ["-p", prompt, "--output-format", "json", "--no-auto-update", *model, *flags]

    def variables(self):
        return {
            "PATH": path_with_node(),
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{SERVER_URL}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        }

    def translate(self, step, actor):
        match step:
            case Shell():
                return [Call("bash", {"command": step.command, "description": "Run a command"})]
            case Read():
                return [Call("view", {"path": str(self.workspace / step.path)})]
            case Write():
                # GPT models get this tool; other families get `create` and `edit`, which need a `Call`.
                return [Call("apply_patch", patch_that_adds(step.path, step.text))]
            case Delegate(fork=True):
                raise ValueError("Copilot cannot fork a worker.")
            case Delegate():
                arguments = given(
                    agent_type=step.role or "general-purpose",
                    name=step.title,
                    description=step.title,
                    prompt=step.task,
                    model=step.model,
                    reasoning_effort=step.effort,
                    mode="background" if step.background else "sync",
                )
                return [Call("task", arguments), *([wait()] if step.background else [])]
            case FollowUp():
                return [Call("write_agent", {"agent_id": latest_worker(), "message": step.text}), wait()]
        return [step]


def latest_worker():
    """Only a background worker's id is told to the parent."""
    return recall(r"agent_id: ([\w-]+)")


def wait():
    return Call("read_agent", {"agent_id": latest_worker(), "wait": True})
