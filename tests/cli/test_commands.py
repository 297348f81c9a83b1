import json

import pytest

from orrery_engine import __version__
from tests.support import append, replace_in, retitle

HOSTILE = "[bold red]x[/] \x1b]0;title\x07 :smile:"


def test_lanes_shows_this_workspace_unless_asked_for_all(home):
    worker = home.add("codex/faithful", pinned=True)
    (home.workspace / "src").mkdir()
    (home.path / "other").mkdir()
    [lane] = json.loads(home.run("lanes", "--json", cwd=home.workspace / "src").stdout)
    assert (lane["id"], lane["host"], lane["role"], lane["status"]) == (worker.id, "codex", "orrery_routine", "proven")
    assert "--all looks everywhere" in home.run("lanes", cwd=home.path / "other").stdout.replace("`", "")
    for flags in (["--all"], ["--workspace", home.workspace]):
        assert "✓ proven" in home.run("lanes", *flags, cwd=home.path / "other").stdout


def test_lanes_filters(home):
    home.add("codex/faithful", pinned=True)
    wrong = home.add("claude-code/fallback", pinned=True)
    for flags in (["--client", "claude-code"], ["--status", "mismatch", "--role", "terra", "--since", "2020-01-01"]):
        assert [lane["id"] for lane in json.loads(home.run("lanes", "--json", *flags).stdout)] == [wrong.id]
    assert "The newest 1 of 2" in home.run("lanes", "--limit", "1").stdout
    assert "fits these filters" in home.run("lanes", "--until", "2020-01-01T10:00").stdout


def test_what_could_not_be_read_goes_to_stderr(home):
    append(home.add("codex/faithful").log, "{broken\n")
    done = home.run("lanes", "--json")
    assert (done.returncode, json.loads(done.stdout)[0]["status"]) == (0, "unobservable")
    assert "Could not read ~/.codex/sessions/" in done.stderr


def test_prove_exits_0_only_when_proven(home):
    good, bad = home.add("claude-code/advisor-fix-first", pinned=True), home.add("claude-code/fallback", pinned=True)
    done = home.run("prove", good.id[-8:], "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout).items() >= {"status": "proven", "verdict": "fix-first", "reasons": []}.items()
    assert "▲ fix-first" in home.run("prove", good.id).stdout
    done = home.run("prove", bad.id[:9])
    assert done.returncode == 1
    assert "model: pinned claude-sonnet-5-6, ran claude-sonnet-5-5 from turn 2" in done.stdout
    assert "CLAUDE_CODE_NO_MODEL_FALLBACK" in done.stdout


def test_an_unknown_or_ambiguous_id_is_unobservable(home):
    first, _ = home.add("codex/faithful"), home.add("codex/killed")
    for fragment, message in (("no-such-id", "no log has this id"), (first.id[:6], "2 agents fit")):
        done = home.run("prove", fragment, "--json")
        assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "unobservable")
        assert message in home.run("prove", fragment).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lanes", "--since", "yesterday-ish"], "Use a span such as 30m"),
        (["lanes", "--status", "fine"], "is not one of"),
        (["lanes", "--workspace", "missing"], "does not exist"),
        (["prove", "abcdef", "--model", ""], "It is empty"),
        (["prove", "../../*"], "not a worker's id"),
        (["nonsense"], "No such command"),
    ],
)
def test_a_usage_error_exits_2_and_names_the_cause(home, arguments, message):
    done = home.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_text_from_logs_stays_text(home):
    worker = home.add("claude-code/advisor-ship", pinned=True)
    retitle(worker, HOSTILE)
    replace_in(worker.log, "VERDICT: ship", f"VERDICT: ship\\n{json.dumps(HOSTILE)[1:-1]}")
    for done in (home.run("lanes"), home.run("prove", worker.id)):
        assert "[bold red]x[/] ␛]0;title␇ :smile:" in done.stdout
        assert "\x1b" not in done.stdout


def test_a_person_can_accept_and_forget_a_servers_name(home):
    worker = home.add("claude-code/served-other-model", pinned=True)
    assert home.statuses() == {worker.id: "mismatch"}
    assert "claude-haiku-5-5 now counts as claude-sonnet-5-6" in home.run("names", "accept", worker.id).stdout
    assert home.statuses() == {worker.id: "proven"}
    assert [name["served"] for name in json.loads(home.run("names", "list", "--json").stdout)] == ["claude-haiku-5-5"]
    assert home.run("names", "forget", "claude-haiku-5-5").returncode == 0
    assert home.statuses() == {worker.id: "mismatch"}


def test_a_substitution_by_the_host_cannot_be_accepted(home):
    done = home.run("names", "accept", home.add("claude-code/fallback", pinned=True).id)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Only a server's name can be accepted" in done.stderr


def test_version(home):
    assert __version__ in home.run("--version").stdout
