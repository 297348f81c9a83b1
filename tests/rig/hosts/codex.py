"""Drives the Codex CLI."""

import json
import shlex
import tomllib

import tomli_w

from tests.rig.hosts.base import (
    DUMMY_KEY,
    ROLE_BODY,
    ROLE_DESCRIPTION,
    Host,
    given,
    patch_that_adds,
    program_in_wheel,
    write_file,
)
from tests.rig.runner import SERVER_URL
from tests.rig.steps import Call, Delegate, FollowUp, Read, Shell, Write, recall

# The parent's model decides which generation of the spawn tools it is offered.
V1_MODELS = {"gpt-5.6-luna"}
WAIT_MS = 60_000
# Flags, so that a config.toml that is under test stays as it is, unless Orrery is to launch Codex.
OVERRIDES = (
    'model_provider="rig"',
    f'model_providers.rig={{name="rig",base_url="{SERVER_URL}/v1",env_key="RIG_KEY",wire_api="responses",'
    "request_max_retries=0,stream_max_retries=0}",
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "features.plugins=false",
)


class Codex(Host):
    client = "codex"
    default_model = "gpt-6-sol"
    allow_writes = ("-s", "workspace-write")

    def __init__(self, home, workspace, model=None):
        super().__init__(home, workspace, model)
        config = self.home / ".codex" / "config.toml"
        if not config.exists():
            trust = {str(self.workspace): {"trust_level": "trusted"}}
            write_file(config, tomli_w.dumps({"model_reasoning_effort": "medium", "projects": trust}))

    @classmethod
    def program(cls):
        return program_in_wheel("codex_cli_bin", "bin/codex")

    def add_role(self, name, model, effort=None, scope="user", **extra):
        root = self.home if scope == "user" else self.workspace
        keys = given(name=name, description=ROLE_DESCRIPTION, model=model, model_reasoning_effort=effort)
        text = tomli_w.dumps(keys | {"developer_instructions": ROLE_BODY} | extra)
        return write_file(root / ".codex" / "agents" / f"{name.replace('_', '-')}.toml", text)

    def arguments(self, prompt, flags):
        overrides = [word for setting in (*OVERRIDES, f'model="{self.model}"') for word in ("-c", setting)]
        return ["exec", "--json", *overrides, *flags, prompt]

    def settle(self):
        config = self.home / ".codex" / "config.toml"
        settings = tomllib.loads(config.read_text()) | tomllib.loads("\n".join(OVERRIDES))
        return [write_file(config, tomli_w.dumps(settings))]

    def variables(self):
        return {"RIG_KEY": DUMMY_KEY}

    def translate(self, step, actor):
        match step:
            case Shell():
                return [script_call("exec_command", {"cmd": step.command, "login": False})]
            case Read():
                return self.translate(Shell(f"cat {shlex.quote(step.path)}"), actor)
            case Write():
                return [script_call("apply_patch", patch_that_adds(step.path, step.text))]
            case Delegate():
                return spawn_v1(step) if self.model in V1_MODELS else spawn_v2(step)
            case FollowUp():
                return [collaborate("followup_task", target=step.title, message=step.text), wait_v2()]
        return [step]


def script_call(tool, argument, **options):
    """Codex offers most tools only as functions inside its JavaScript `exec` tool."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))", **options)


def collaborate(tool, **arguments):
    return Call(tool, arguments, namespace="collaboration")


def spawn_arguments(step):
    return given(message=step.task, agent_type=step.role, model=step.model, reasoning_effort=step.effort)


def spawn_v1(step):
    worker = recall("agent_id.{3}([0-9a-f-]{36})")  # no quote or backslash, which JSON would escape
    return [
        script_call("multi_agent_v1__spawn_agent", spawn_arguments(step) | {"fork_context": step.fork}),
        script_call("multi_agent_v1__wait_agent", {"targets": [worker], "timeout_ms": WAIT_MS}),
    ]


def spawn_v2(step):
    history = "all" if step.fork else "none"
    return [collaborate("spawn_agent", task_name=step.title, fork_turns=history, **spawn_arguments(step)), wait_v2()]


def wait_v2():
    return collaborate("wait_agent", timeout_ms=WAIT_MS)
