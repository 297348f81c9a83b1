"""Takes the vendors' prompts and the recording machine out of a log. Every row and key stays."""

import hashlib
import json
import platform
import re

from tests.rig.hosts.base import ROLE_BODY

HOME = "/home/dev"
WORKSPACE = f"{HOME}/shop"
REMOVED = "(removed)"
# Instructions that Claude Code puts inside a fork's task, a refusal and a worker's report. Matched in JSON text.
ADVICE_TO_CLAUDE = (
    r"(?<=<fork-boilerplate>).*?(?=</fork-boilerplate>)"
    r'|(?<=IMPORTANT: )(?:[^"\\]|\\.)*'
    r"|(?<=\[Subagent hand-back\] ).*?(?=\\n)"
)


def scrub(text, host):
    """`text` is JSON lines, or one JSON document on one line."""
    lines = []
    for line in relocate(text, host).split("\n"):
        if line:
            row = json.loads(line)
            REMOVE_PROMPTS[host.client](row)
            lines.append(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")
    return "".join(lines)


def relocate(text, host):
    text = text.replace(str(host.home), HOME)
    text = text.replace(as_folder_name(host.home), as_folder_name(HOME))
    text = text.replace(sha256(host.workspace), sha256(WORKSPACE))
    return text.replace(platform.release(), "0")


def as_folder_name(path):
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def sha256(path):
    return hashlib.sha256(str(path).encode()).hexdigest()


def blank(value, *keys):
    """Replaces the text under each of `keys`, at any depth."""
    if isinstance(value, list):
        for item in value:
            blank(item, *keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in keys and item and isinstance(item, str):
                value[key] = REMOVED
            elif key in keys and isinstance(item, list) and all(isinstance(part, str) for part in item):
                value[key] = item and [REMOVED]
            else:
                blank(item, *keys)


def names_only(tools):
    return [
        {key: names_only(value) if key == "tools" else value for key, value in tool.items() if key in ("name", "tools")}
        for tool in tools
    ]


def from_codex(row):
    payload = row["payload"]
    if row["type"] == "session_meta":
        blank(payload["base_instructions"], "text")
    elif row["type"] == "world_state":
        blank(payload, "body", "filesystem")
    elif payload.get("type") == "additional_tools":
        payload["tools"] = names_only(payload["tools"])
    elif payload.get("role") == "developer":
        blank(payload, "text")
    elif payload.get("role") == "user":
        blank([part for part in payload["content"] if part["text"].startswith("<environment_context>")], "text")


def from_claude_code(row):
    if row.get("type") == "api-request-shape":
        blank(row["shape"], "text")
        row["shape"]["tools"] = names_only(row["shape"]["tools"])
    elif row.get("type") == "api-request-blob":
        blank(row["message"], "text", "content")
    elif row.get("type") == "attachment":
        attachment = row["attachment"]
        blank(row.get("rendered"), "content")
        blank(
            attachment,
            "content",
            "text",
            "addedLines",
            "digests",
            "gitStatus",
            "osVersion",
            "commit",
            "pr",
            "cliPrefix",
        )
        if attachment["type"] == "prompt_snapshot":
            # In a worker's log the first part is the role file's body, which shows which file was loaded.
            kept = 1 if attachment["systemPrompt"][0] == ROLE_BODY else 0
            attachment["systemPrompt"][kept:] = [REMOVED]
            if "tools" in attachment:
                attachment["tools"] = names_only(attachment["tools"])
    elif row.get("type") == "user":
        row |= json.loads(re.sub(ADVICE_TO_CLAUDE, REMOVED, json.dumps(row)))


def from_copilot(row):
    if row["type"] == "system.message":
        blank(row["data"], "content")


def from_gemini(row):
    for message in [row, *row.get("$set", {}).get("messages", [])]:
        # Until a call has run, its description is the tool's own.
        blank([call for call in message.get("toolCalls", []) if call["status"] == "scheduled"], "description")
        if isinstance(message.get("content"), list):
            for part in message["content"]:
                if part.get("text", "").startswith("<session_context>"):
                    part["text"] = f"<session_context>{REMOVED}</session_context>"


REMOVE_PROMPTS = {
    "codex": from_codex,
    "claude-code": from_claude_code,
    "github-copilot": from_copilot,
    "gemini": from_gemini,
}
