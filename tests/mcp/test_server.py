"""The official SDK's client against `orrery mcp` on stdio."""

import hashlib
import json
import sqlite3
import subprocess
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from orrery_engine.core.ledger import ledger_path
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.setup.surface import current_surface
from tests.setup.helpers import approve_instead, install, older_surface, suggested, tree
from tests.support import BIN

each_era = pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])


class Chat:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        """The SDK checks each result against the tool's output schema."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def save(self, client="codex", scope="project", **more):
        return await self.call("save_preferences", **preferences(client, scope), **more)


def preferences(client="codex", scope="project"):
    return {"client": client, "scope": scope, "orchestrator": {"model": "inherit"}, "roles": suggested(client)}


@asynccontextmanager
async def chat_in(home, mode="auto", programs=BIN, **options):
    server = StdioServerParameters(
        command=str(programs / "orrery"), args=["mcp"], env=home.context.child_env(), cwd=home.workspace
    )
    async with Client(server, mode=mode, **options) as client:
        yield Chat(client)


@each_era
async def test_the_cycle_for_every_host_and_scope(home, mode, revision):
    async with chat_in(home, mode) as chat:
        assert chat.client.protocol_version == revision
        listed = (await chat.client.list_tools()).tools
        assert [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed] == current_surface().tools
        assert {len(tool["annotations"]) for tool in current_surface().tools} == {4}
        for client in ADAPTERS:
            for scope in ("project", "user"):
                where = {"workspace": str(home.workspace)}
                assert (await chat.call("get_setup_status"))["status"] == "missing"
                saved = await chat.save(client, scope, **where)
                assert await chat.call("get_preferences") == saved["preferences"]
                preview = await chat.call("render_client_adapter", **where)
                assert (tree(home), preview["readOnlyMechanism"] == "os-sandbox") == ({}, False)
                tokens = {key: value for key, value in preview.items() if key.endswith("Token") and value}
                assert len(tokens) == (2 if scope == "user" else 1)
                done = await chat.call("install_client_adapter", **where, **tokens)
                for file in preview["files"]:
                    written = Path(file["path"]).read_bytes()
                    assert (written.decode(), hashlib.sha256(written).hexdigest()) == (file["content"], file["hash"])
                    assert Path(file["path"]).is_relative_to(home.workspace) == (scope == "project")
                assert (await chat.call("validate_configuration"))["valid"]
                assert "Uninstall them first" in await chat.refusal("reset_configuration")
                for tool, removed in (("uninstall_client_adapter", done["installed"]), ("reset_configuration", [])):
                    first = await chat.call(tool)
                    assert (first["requiresConfirmation"], first["files"]) == (True, removed)
                    assert (await chat.call(tool, confirmationToken=first["confirmationToken"]))["removed"] == removed
                assert tree(home) == {}


async def test_bad_calls_are_refused_with_the_cause(home):
    (home.path / "other").mkdir()
    async with chat_in(home) as chat, chat_in(home) as second:
        for change, cause in [
            ({"orchestrator": {"model": "inherit", "recommendation": {"apiKey": "hunter2"}}}, "looks like a secret"),
            ({"orchestrator": {"model": "gpt-6"}}, "$.orchestrator.model"),
            ({"destination": "/etc"}, "unknown field `destination`"),
            ({"workspace": "shop"}, "absolute path"),
            ({"workspace": str(home.path)}, "not a project"),
        ]:
            assert cause in await chat.refusal("save_preferences", **preferences() | change)
        await chat.save()
        token = {"confirmationToken": (await chat.call("render_client_adapter"))["confirmationToken"]}
        assert "not from a preview" in await second.refusal("install_client_adapter", **token)
        assert "another workspace" in await chat.refusal(
            "install_client_adapter", workspace=str(home.path / "other"), **token
        )
        await second.call(
            "save_preferences", **preferences() | {"roles": suggested("codex") | {"high": {"model": "gpt-x"}}}
        )
        assert "changed since the preview" in await chat.refusal("install_client_adapter", **token)
    assert tree(home) == {}


async def test_it_previews_the_profile_that_it_has_just_saved(home):
    install(home, "claude-code")
    async with chat_in(home) as chat:
        await chat.save("claude-code", "user")
        assert (await chat.call("render_client_adapter"))["scope"] == "user"
        assert (await chat.call("get_preferences"))["scope"] == "project"


async def test_each_status_is_seen_without_a_restart(home):
    async with chat_in(home) as chat:

        async def status():
            found = await chat.call("validate_configuration")
            assert (await chat.call("get_setup_status"))["status"] == found["status"]
            return found["status"], found["valid"]

        path = install(home)["high"]
        assert await status() == ("ready", True)
        path.unlink()
        assert await status() == ("ready", False)
        approve_instead(home, older_surface())
        assert await status() == ("tools-changed", False)
        for tool in ("render_client_adapter", "uninstall_client_adapter", "reset_configuration"):
            assert "tools-changed" in await chat.refusal(tool)
        with closing(sqlite3.connect(ledger_path(home.context))) as ledger:
            ledger.execute("PRAGMA user_version = 99")
        assert await status() == ("schema-old", False)
        ledger_path(home.context).write_text("damage" * 500)
        assert await status() == ("corrupt", False)


def first_reply(home, method, params):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([BIN / "orrery", "mcp"], env=home.context.child_env(), text=True, **pipes) as server:
        print(request, file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-06-18", "2099-01-01"])
def test_an_earlier_revision_is_spoken_and_an_unknown_one_refused(home, revision):
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    reply = first_reply(home, "initialize", hello)
    if revision == "2099-01-01":
        assert "2026-07-28" in reply["error"]["data"]["supported"]
    else:
        assert reply["result"]["protocolVersion"] == revision


def test_an_unknown_stateless_revision_is_refused(home):
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": {}}
    assert first_reply(home, "tools/list", {"_meta": meta})["error"]["data"]["requested"] == "2099-01-01"
