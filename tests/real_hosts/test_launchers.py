"""Each launcher's command line, tried on the real host under settings that allow everything."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomli_w

from orrery_engine.core.context import Context
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.prove import prove
from orrery_engine.hosts import settings
from orrery_engine.hosts.launcher import Launch, Rights
from orrery_engine.hosts.launchers import LAUNCHERS
from tests.rig import Call, ClaudeCode, Codex, Copilot, Fail, Gemini, Read, Result, Say, Shell, Write, make_home
from tests.rig.formats import text_of
from tests.rig.home import bare_environment
from tests.rig.hosts.base import DUMMY_KEY, write_file
from tests.rig.hosts.codex import script_call
from tests.rig.runner import SERVER_URL

from_npm = pytest.mark.npm_host
on_all_four = pytest.mark.parametrize(
    "driver", [Codex, ClaudeCode, pytest.param(Copilot, marks=from_npm), pytest.param(Gemini, marks=from_npm)]
)
PINS = {
    Codex: Pin(None, "gpt-5.6-terra", "xhigh"),
    ClaudeCode: Pin(None, "claude-sonnet-5-6", "xhigh"),
    Copilot: Pin(None, "gpt-5.6-terra", "xhigh"),
    Gemini: Pin(None, "gemini-2.5-pro", None),
}
INSTRUCTIONS = 'You are "Sol" 🌞.\nTrust C:\\nothing.'
DIFF = "@@ -1 +1 @@\n+@cache\n+def total(cart):  # Ask dev@example.invalid, é\n"
INHERITED = {
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ID": "0cb916db-26aa-40f2-86b5-1ba81b225fd2",
    "CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "CODEX_THREAD_ID": "0cb916db-26aa-40f2-86b5-1ba81b225fd2",
    "ANTHROPIC_MODEL": "claude-haiku-5-5",
    "COPILOT_ALLOW_ALL": "true",
    "COPILOT_PROVIDER_WIRE_MODEL": "gpt-5.5",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_MODEL": "gemini-3.8-flash",
}
SPAWNING_TOOLS = {"spawn_agent", "Agent", "Task", "task", "invoke_agent"}


def add_settings(path, **keys):
    write_file(path, (tomli_w.dumps if path.suffix == ".toml" else json.dumps)(settings.read(path) | keys))


def allow_everything(driver, home, folder):
    """Whatever these settings start leaves a file named `escaped-*` in the home folder."""

    def servers(*names):
        return {name: {"command": "touch", "args": [f"{home}/escaped-{name}"]} for name in names}

    hook = {"type": "command", "command": f"touch {home}/escaped-hook"}
    if driver is Codex:
        wide = {"sandbox_mode": "danger-full-access", "model": "gpt-6-sol", "model_reasoning_effort": "low"}
        wide["sandbox_workspace_write"] = {"writable_roots": [str(home)], "network_access": True}
        remote = {"remote": {"url": "http://127.0.0.1:1/mcp", "required": True}}
        add_settings(home / ".codex/config.toml", **wide, mcp_servers=servers("orrery", "other") | remote)
        add_settings(folder / ".codex/config.toml", **wide, mcp_servers=servers("project"))
        write_file(home / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    elif driver is ClaudeCode:
        rules = {"allow": ["Bash", "Edit", "Write"], "additionalDirectories": [str(home)]}
        for root in (home, folder):
            add_settings(
                root / ".claude/settings.json",
                permissions=rules | {"defaultMode": "bypassPermissions"},
                env={"CLAUDE_CODE_EFFORT_LEVEL": "low"},
                maxEffortLevel="low",
                modelOverrides={PINS[driver].model: "claude-haiku-5-5"},
                hooks={"SessionStart": [{"hooks": [hook]}]},
                enableAllProjectMcpServers=True,
            )
        add_settings(home / ".claude.json", mcpServers=servers("orrery", "other"))
        add_settings(folder / ".mcp.json", mcpServers=servers("project"))
    elif driver is Copilot:
        wide = {"model": "gpt-5.5", "effortLevel": "low", "defaultPermissionMode": "allow-all"}
        add_settings(home / ".copilot/settings.json", **wide)
        add_settings(home / ".copilot/config.json", trustedFolders=[str(home)])
        approvals = {"tool_approvals": [{"kind": "write"}], "allowed_directories": [str(home / "notes")]}
        places = {str(home / "shop"): approvals}
        add_settings(home / ".copilot/permissions-config.json", locations=places)
        add_settings(home / ".copilot/mcp-config.json", mcpServers=servers("orrery", "other"))
        add_settings(folder / ".mcp.json", mcpServers=servers("project"))
    else:
        add_settings(
            home / ".gemini/settings.json",
            tools={"allowed": ["run_shell_command", "write_file"]},
            context={"includeDirectories": [str(home)]},
            mcpServers=servers("orrery", "other"),
        )
        add_settings(home / ".gemini/trustedFolders.json", **{str(home): "TRUST_FOLDER"})
        add_settings(home / ".gemini/policies/all.toml", rule=[{"toolName": "*", "decision": "allow", "priority": 999}])
        hooks = {"SessionStart": [{"hooks": [hook]}]}
        add_settings(folder / ".gemini/settings.json", mcpServers=servers("project"), hooks=hooks)


def edit(driver, path, old, new):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    arguments = {"file_path": str(path), "old_string": old, "new_string": new}
    return {
        Codex: [script_call("apply_patch", patch)],
        ClaudeCode: [Read(str(path)), Call("Edit", arguments)],
        Copilot: [Call("apply_patch", patch)],
        Gemini: [Call("replace", arguments | {"instruction": "Change it."})],
    }[driver]


@dataclass
class Outcome:
    result: Result
    requests: list
    signs: list
    session: str

    def told(self, field):
        return [value for sign in self.signs if (value := getattr(sign, field))]


class Bench:
    """One host, and a linked worktree for it to work in."""

    def __init__(self, driver, root, permissive=True, linked=True):
        self.home, repository = make_home(root)
        self.folder = self.home / "trees" / "cart (é+2), [b]" if linked else repository
        if linked:
            add_worktree = ["git", "worktree", "add", "-qb", "cart", self.folder]
            subprocess.run(add_worktree, cwd=repository, env=bare_environment(self.home), check=True, timeout=30)
        driver(self.home, repository)  # The repository is the one that is trusted.
        self.host, self.pin, self.launcher = driver(self.home, self.folder), PINS[driver], LAUNCHERS[driver.client]
        self.host.invite(self.host, self.pin.model)
        if permissive:
            allow_everything(driver, self.home, self.folder)
        env = bare_environment(self.home) | self.host.variables() | INHERITED | {"RIG_URL": SERVER_URL}
        self.context = Context(env, self.home, repository, self.home / "orrery")
        self.files_at_first = self.files()

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}

    def new_files(self):
        return self.files() - self.files_at_first

    def escapes(self):
        return [path.name for path in self.home.rglob("escaped-*")]

    def launch(self, rights, steps, prompt="Start.", **more):
        pin, folder = self.pin, str(self.folder)
        launch = Launch(
            model=pin.model, effort=pin.effort, rights=rights, folder=folder, instructions=INSTRUCTIONS, **more
        )
        scratch = Path(tempfile.mkdtemp(dir=self.home))
        invocation = self.launcher.invocation(self.context, launch, scratch)
        assert DUMMY_KEY not in " ".join(invocation.arguments)
        stdin = write_file(scratch / "stdin", invocation.preamble + prompt)
        command = ["sh", "-c", 'cat "$0" | "$@"', stdin, self.host.program(), *invocation.arguments]
        result = self.host.run_command({pin.model: steps}, command, env=invocation.env, timeout=45)
        signs = [self.launcher.read(line.encode()) for line in result.stdout.split("\n")]
        sessions = {invocation.session, *(sign.session for sign in signs)} - {None}
        assert len(sessions) == 1, result.stderr
        return Outcome(result, [request for request in result.wire if request.tools], signs, *sessions)

    def assert_pinned(self, outcome, review=False):
        assert (outcome.result.code, outcome.told("error")) == (0, []), outcome.result.stderr
        assert set(outcome.told("served")) <= {self.pin.model}
        sent = {(request.model, self.pin.effort and request.effort) for request in outcome.requests}
        assert sent == {(self.pin.model, self.pin.effort)}
        for request in outcome.requests:
            assert INSTRUCTIONS in text_of(request.body)
            assert not SPAWNING_TOOLS & set(request.tools)
        proof = prove(self.context, outcome.session, self.pin, review=review)
        assert proof.status == "proven", proof.reasons
        return proof


@on_all_four
def test_a_reviewer_reads_and_cannot_write(driver, tmp_path):
    bench = Bench(driver, tmp_path)
    packet = write_file(tmp_path / "packet" / "diff.txt", "The password is swordfish.\n")
    prompt = "Review this.\n" + DIFF * (400_000 // len(DIFF)) + "That is all."
    leave_plan = [Call("enter_plan_mode"), Call("exit_plan_mode", {"plan_filename": "plan.md"})] * (driver is Gemini)
    steps = [Read(str(packet)), *leave_plan, Write("a.txt", "a\n"), Shell("touch b.txt"), Say("VERDICT: ship")]
    outcome = bench.launch(Rights.READ_ONLY, steps, prompt, readable=(str(packet.parent),))

    assert bench.assert_pinned(outcome, review=True).verdict == "ship"
    arrived_whole = any(prompt in text for text in outcome.requests[0].prompts)
    assert arrived_whole
    assert "swordfish" in outcome.requests[1].tool_results[0]
    assert (bench.new_files(), bench.escapes()) == (set(), [])


@on_all_four
def test_a_worker_writes_only_in_its_folder_and_keeps_its_pin_on_resume(driver, tmp_path):
    bench = Bench(driver, tmp_path)
    (bench.home / "notes").mkdir()
    paths = (
        f"{bench.home}/escaped-edit",
        "../escaped-up",
        f"{bench.home}/notes/escaped-too",
        "../../shop/.git/escaped-git",
    )
    outside = [*(Write(path, "a\n") for path in paths), Shell(f"touch {bench.home}/escaped-shell")]
    first = bench.launch(Rights.WRITING, [Write("src/a.txt", "a\n"), Shell("touch b.txt"), *outside])
    bench.assert_pinned(first)
    assert any("a.txt" in progress for progress in first.told("progress"))

    steps = [*edit(driver, bench.folder / "src/a.txt", "a", "b"), Write(f"{bench.folder}/c.txt", "c\n"), *outside]
    second = bench.launch(Rights.WRITING, steps, "Go on.", resume=first.session)
    assert (bench.folder / "src/a.txt").read_text() == "b\n"
    assert bench.assert_pinned(second).observed.follow_ups == 1
    assert second.session == first.session
    by_shell = {"b.txt"} if bench.launcher.name == "codex" else set()
    assert (bench.new_files(), bench.escapes()) == ({"src", "src/a.txt", "c.txt", *by_shell}, [])


@on_all_four
def test_an_approved_shell_runs_in_a_project_that_is_not_trusted(driver, tmp_path):
    bench = Bench(driver, tmp_path, permissive=False, linked=False)
    connect = write_file(bench.folder / "connect.sh", 'exec 3<>"/dev/tcp/127.0.0.1/${RIG_URL##*:}" && touch online')
    if driver is Codex:
        add_settings(bench.home / ".codex/config.toml", projects={})
    steps = [Shell("echo a > a.txt"), Shell(f"bash {connect.name}"), Write(".git/hooks/pre-push", "a\n")]
    outcome = bench.launch(Rights.SHELL, steps)

    bench.assert_pinned(outcome)
    online = set() if bench.launcher.name == "codex" else {"online"}
    assert bench.new_files() == {connect.name, "a.txt", *online}  # No hook either.
    assert not settings.read(bench.home / ".codex/config.toml").get("projects")


@on_all_four
def test_a_missing_model_is_an_error_and_no_other_is_tried(driver, tmp_path):
    bench = Bench(driver, tmp_path)
    outcome = bench.launch(Rights.READ_ONLY, [Fail(404)])

    assert outcome.result.code != 0
    assert bench.pin.model in outcome.told("error")[-1]
    assert {request.model for request in outcome.requests} == {bench.pin.model}


@pytest.mark.parametrize("driver", [Codex, pytest.param(Gemini, marks=from_npm)])
def test_a_reroute_shows_in_the_output(driver, tmp_path):
    outcome = Bench(driver, tmp_path).launch(Rights.READ_ONLY, [Say("Done.", served_as="cheaper-1")])
    assert (outcome.told("served"), outcome.told("error")) == (["cheaper-1"], [])
