"""Decides whether a tool call may go ahead. It runs before each one, so it imports only the standard library."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from orrery_engine.core.bodies import Body, body_of

EVENT = "PreToolUse"
_GUARDED = (Body.TERRA, Body.ASTRA, Body.SOL)

Call = Mapping[str, Any]
RoleFolder = tuple[str, bool]  # Its path, and whether the host surely prefers it to those after it.


class Guard(ABC):
    package: ClassVar[str]
    settings_name: ClassVar[str]  # The file in the host's folder that lists hooks.
    edit_tools: ClassVar[tuple[str, ...]]
    shell_tools: ClassVar[tuple[str, ...]]
    server_prefixes: ClassVar[tuple[str, ...]]
    trusts_by_position: ClassVar[bool] = False

    @property
    def matcher(self) -> str:
        own_tools = (f"{prefix}__.*" for prefix in self.server_prefixes)
        return f"^({'|'.join((*self.edit_tools, *self.shell_tools, *own_tools))})$"

    @abstractmethod
    def chat_folder(self, env: Mapping[str, str]) -> str:
        """Where the chat loaded its roles. A call's `cwd` follows the agent into other folders."""

    @abstractmethod
    def role_folders(self, chat_folder: str, env: Mapping[str, str]) -> Iterator[RoleFolder]:
        """Strongest first."""

    def wire_name(self, model: str) -> str:
        return model

    def written_by(self, command: str, workspace: str, folder: str) -> list[str]:
        from orrery_engine.hosts.shell import shell_writes

        return shell_writes(command, workspace, folder)

    def answer(self, payload: bytes, env: Mapping[str, str], ledger: str) -> str:
        """Empty for a call that is none of Orrery's business: to allow it would skip the user's own permissions."""
        if (cause := self._objection(json.loads(payload), env, ledger)) is None:
            return ""
        denial = {"hookEventName": EVENT, "permissionDecision": "deny", "permissionDecisionReason": cause}
        return json.dumps({"hookSpecificOutput": denial})

    def _objection(self, call: Call, env: Mapping[str, str], ledger: str) -> str | None:
        role = call.get("agent_type") if call.get("agent_id") else None  # A parent may have a role, but has no id.
        if (body := body_of(role)) not in _GUARDED:
            return None
        if call["tool_name"].startswith(tuple(f"{prefix}__" for prefix in self.server_prefixes)):
            return f"Orrery's guard: only the parent calls Orrery's tools, not {role}. Finish your task and report."
        if body is Body.SOL:
            write = self._write_in(call, env)
            return write and f"Orrery's guard: {role} only reads, and this would write ({write}). Report it instead."
        slip = self._slip_of(call, env, ledger)
        return slip and (
            f"Orrery's guard: {role} {slip}, so it may not edit files or run commands. Stop, and report exactly this. "
            "The parent must spawn it with no model or effort of its own; `orrery doctor` finds other causes."
        )

    def _write_in(self, call: Call, env: Mapping[str, str]) -> str | None:
        if call["tool_name"] in self.edit_tools:
            return str(call["tool_name"])
        workspace = folders_to_git_root(self.chat_folder(env), else_all=False)[-1]
        command = call["tool_input"].get("command", "")
        return next(iter(self.written_by(command, workspace, call.get("cwd", workspace))), None)

    def _slip_of(self, call: Call, env: Mapping[str, str], ledger: str) -> str | None:
        from orrery_engine.hosts.guard_pins import possible_pins

        folders = self.role_folders(self.chat_folder(env), env)
        pins = possible_pins(ledger, call["agent_type"], folders, call.get("transcript_path"))
        model, effort = call.get("model"), (call.get("effort") or {}).get("level")
        slips = [self._difference(model, effort, *pin) for pin in pins]
        return slips[0] if slips and all(slips) else None

    def _difference(self, model: str | None, effort: str | None, pinned: str, pinned_effort: str | None) -> str | None:
        if model and self.wire_name(model) != self.wire_name(pinned):
            return f"is pinned to {pinned} but runs on {model}"
        if effort and pinned_effort and effort.lower() != pinned_effort.lower():
            return f"is pinned to effort {pinned_effort} but runs at {effort}"
        return None


def folders_to_git_root(folder: str, *, else_all: bool) -> list[str]:
    """Outside a repository, `folder` with all its parents or with none."""
    chain = [os.path.realpath(folder)]
    while not (os.path.exists(f"{chain[-1]}/.git/HEAD") or os.path.isfile(f"{chain[-1]}/.git")):
        if (parent := os.path.dirname(chain[-1])) == chain[-1]:
            return chain if else_all else chain[:1]
        chain.append(parent)
    return chain


def main_checkout(root: str) -> list[str]:
    """The repository of which `root` is a linked worktree, if it is one."""
    if not os.path.isfile(f"{root}/.git"):
        return []
    with open(f"{root}/.git", errors="replace") as link:
        checkout, is_linked, _ = link.readline().removeprefix("gitdir: ").rpartition("/.git/worktrees/")
    return [os.path.join(root, checkout)] if is_linked else []
