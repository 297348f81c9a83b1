"""Finds the logs that a host left in a fresh home: the id of the agent to prove, and the files that its proof needs."""

import json


def rows_of(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def in_codex(home, top_level):
    heads = {path: rows_of(path)[0]["payload"] for path in sorted(home.glob(".codex/sessions/**/*.jsonl"))}
    wanted = {path: head for path, head in heads.items() if top_level or "parent_thread_id" in head}
    (agent,) = (head["id"] for head in wanted.values() if top_level or head["parent_thread_id"] == head["session_id"])
    return agent, list(wanted)


def in_claude_code(home, top_level):
    if top_level:
        (path,) = home.glob(".claude/projects/*/*.jsonl")
        return path.stem, [path]
    paths = sorted(home.glob(".claude/projects/*/*/subagents/agent-*"))
    (meta,) = (path for path in paths if path.suffix == ".json" and "parentAgentId" not in rows_of(path)[0])
    return meta.name.removeprefix("agent-").removesuffix(".meta.json"), paths


def in_copilot(home, top_level):
    (path,) = home.glob(".copilot/session-state/*/events.jsonl")
    if top_level:
        return path.parent.name, [path]
    return next(row["agentId"] for row in rows_of(path) if row["type"] == "subagent.started"), [path]


def in_gemini(home, top_level):
    log = min(home.glob(".gemini/tmp/*/chats/*.jsonl" if top_level else ".gemini/tmp/*/chats/*/*.jsonl"))
    paths = [*home.glob(".gemini/tmp/*/chats/**/*.jsonl"), *home.glob(".gemini/tmp/*/.project_root")]
    return rows_of(log)[0]["sessionId"], [*paths, home / ".gemini" / "projects.json"]


def find_logs(host, top_level=False):
    finders = {"codex": in_codex, "claude-code": in_claude_code, "github-copilot": in_copilot, "gemini": in_gemini}
    return finders[host.client](host.home, top_level)
