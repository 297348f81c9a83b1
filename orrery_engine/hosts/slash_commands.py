"""Each host's format for a slash command. Codex has none that a user can add to."""

from collections.abc import Callable
from typing import NamedTuple

from orrery_engine.hosts.adapter import SERVER
from orrery_engine.hosts.claude_code import ClaudeCode
from orrery_engine.hosts.gemini import Gemini

FOLDER = "commands"  # In a host's home, and in a plugin.


class SlashCommand(NamedTuple):
    description: str
    usage: str
    prompt: str  # $ARGUMENTS stands for what the person typed.


class Format(NamedTuple):
    extension: str
    comment: str
    render: Callable[[SlashCommand], str]


def typed_name(name: str) -> str:
    return f"{SERVER}:{name}"


def _markdown(command: SlashCommand) -> str:
    import yaml

    keys = {"description": command.description, "argument-hint": command.usage, "disable-model-invocation": True}
    return f"---\n{yaml.safe_dump(keys, sort_keys=False, width=1000)}---\n{command.prompt}"


def _toml(command: SlashCommand) -> str:
    import tomli_w

    keys = {"description": command.description, "prompt": command.prompt.replace("$ARGUMENTS", "{{args}}")}
    return tomli_w.dumps(keys, multiline_strings=True)


PLUGIN_FORMAT = Format(".md", "<!-- {} -->", _markdown)
FORMATS = {ClaudeCode.name: PLUGIN_FORMAT, Gemini.name: Format(".toml", "# {}", _toml)}
