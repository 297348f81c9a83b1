import json

import pytest

from orrery_engine.setup import store
from tests.setup.helpers import flags, here, tree
from tests.support import BIN
from tests.terminal import Terminal


def test_without_a_terminal_or_yes_it_only_previews(home):
    done = home.run("install", *flags("codex"), stdin="y\n")
    assert (done.returncode, '+model = "gpt-6-astra"' in done.stdout, "--yes" in done.stderr) == (1, True, True)
    assert json.loads(home.run("install", *flags("codex"), "--json").stdout)["applied"] is False
    assert (tree(home), home.context.state.exists()) == ({}, False)


@pytest.mark.parametrize(("answers", "files"), [("yy", 3), ("yn", 0)])
def test_user_scope_asks_twice_at_a_terminal(home, answers, files):
    with Terminal([BIN / "orrery", "install", *flags("gemini", "user")], home.context.child_env()) as terminal:
        for question, answer in zip(("Go ahead", "every project of yours"), answers, strict=True):
            terminal.wait_for(question)
            terminal.press(f"{answer}\n")
        assert terminal.wait_for_exit() == (0 if files else 1)
    assert len(tree(home)) == files


def test_one_pin_can_be_changed_and_the_rest_stays(home):
    extra = ["--luna", "--advisor-client", "claude-code", "--high-launch", "--recommendation", "gpt-6-sol"]
    assert home.run("install", *flags("codex", advisor="claude-opus-5-6"), *extra, "--yes").returncode == 0
    before = store.profile_for(home.context, here(home))
    assert home.run("install", "--client", "codex", "--routine-effort", "low", "--yes").returncode == 0
    after = store.profile_for(home.context, here(home))
    assert (after.roles.routine.effort, after.app_task_lane.model, len(tree(home))) == ("low", "gpt-5.6-luna", 2)
    assert (after.roles.high, after.roles.advisor, after.orchestrator) == (
        before.roles.high,
        before.roles.advisor,
        before.orchestrator,
    )


def test_the_whole_cycle_leaves_nothing(home):
    for command in (
        ["install", *flags("kiro")],
        ["connect", "kiro"],
        ["repair"],
        ["disconnect", "kiro"],
        ["uninstall"],
        ["reset"],
    ):
        done = home.run(*command, "--yes", "--json")
        assert (done.returncode, json.loads(done.stdout)["applied"]) == (0, True), done.stderr
    assert tree(home) == {}


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        (["install", "--client", "codex"], 2, "--routine gpt-5.6-terra --routine-effort high --high gpt-6-astra"),
        (["install", "--client", "emacs"], 2, "Choose one of"),
        (["install", "--client", "chatgpt-web"], 1, "loads no role file"),
        (["install", *flags("claude-code", high="opus")], 1, "opus is an alias"),
        (["connect"], 2, "Give either"),
        (["disconnect", "codex"], 1, "not connected"),
        (["uninstall"], 1, "No roles are installed"),
        (["adopt"], 1, "waits to be adopted"),
    ],
)
def test_refusals(home, command, code, message):
    done = home.run(*command, "--yes")
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr
