import os
import signal
from datetime import timedelta

import psutil
import pytest

from orrery_engine.accounts.managing import add_account, change_variables, create_sandbox
from orrery_engine.hosts.conversations import host_run_by
from orrery_engine.sessions.chats import live_chats
from orrery_engine.sessions.supervising import _never_began
from tests.sessions.logs import add_chat
from tests.sessions.typist import RESTORED, WATCHED
from tests.support import BIN, write
from tests.terminal import Terminal

WAITS = "echo started in $PWD with $*; stty raw -echo; printf '\\033[?1049h\\033[?25l'; echo waiting; exec sleep 60"


def terminal(home, *arguments, host=WAITS):
    """With a stand-in for the host, which leaves the terminal in a mess."""
    write(home.path / "bin/claude", f"#!/bin/sh\n{host}\n").chmod(0o755)
    env = home.context.child_env() | {"PATH": f"{home.path}/bin:/usr/bin:/bin"}
    return Terminal(["sh", "-c", WATCHED, "sh", BIN / "orrery", *arguments], env, cwd=home.workspace)


def test_any_command_gets_its_words_its_input_and_its_environment_and_gives_its_code(home):
    folder = add_account(home.context, "codex", "a b").folder(home.context)
    create_sandbox(home.context, "box", tools=[])
    change_variables(home.context, "box", {"WORD": "$(x)"})
    script = 'cat; printf "%s|" "$CODEX_HOME" "$WORD" "$@"; yes | head -0; exit 7'
    done = home.run("run", "-a", "a b", "-e", "box", "sh", "-c", script, "sh", "-a", "--", "", "--help", stdin="in|")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"in|{folder}|$(x)|-a|--||--help|", "")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("run nothing-here", "no program named"),
        ("run -a nobody true", "account is named"),
        ("resume", "no terminal to pick at"),
        ("resume 1", "which is gone"),
        ("phantom", "Name an account"),
        ("phantom sandbox", "Name an account"),
        ("phantom origin", "Only a person"),
    ],
)
def test_bad_input(home, arguments, reason):
    add_chat(home, "a", folder="shop/gone")
    done = home.run(*arguments.split())
    assert (bool(done.returncode), reason in done.stderr) == (True, True), done.stderr


@pytest.mark.parametrize(
    ("target", "number"), [("host", signal.SIGKILL), ("orrery", signal.SIGTERM), ("orrery", signal.SIGHUP)]
)
def test_the_terminal_is_restored_however_it_ends(home, target, number):
    with terminal(home, "run", "claude") as screen:
        screen.wait_for("waiting")
        [chat] = live_chats(home.context)
        [host] = psutil.Process(chat.pid).children()
        os.kill(host.pid if target == "host" else chat.pid, number)
        screen.wait_for(f"{RESTORED} {128 + number}")
    assert screen.output.rfind(b"?1049l") > screen.output.rfind(b"?1049h")
    assert screen.output.rfind(b"?25h") > screen.output.rfind(b"?25l")
    assert (host.is_running(), list(home.context.state.glob("chats/*"))) == (False, [])


@pytest.mark.parametrize("arguments", ["--non-phantom claude a", "claude --non-phantom a", "claude -p a", "claude mcp"])
def test_what_is_not_supervised_is_left_as_typed(home, arguments):
    with terminal(home, "run", *arguments.split(), host='echo "[$*]"') as screen:
        screen.wait_for_exit()
    assert f"[{arguments.replace('--non-phantom ', '').removeprefix('claude ')}]" in screen.text


def test_a_host_that_suspends_itself_gives_the_shell_back(home):
    write(home.path / "claude", "#!/bin/sh\nkill -STOP $$\necho awake\n").chmod(0o755)
    env = home.context.child_env() | {"PATH": f"{BIN}:/usr/bin:/bin"}
    with Terminal(["bash", "--norc", "-i"], env) as screen:
        for keys, awaited in (("orrery run ./claude\n", "Stopped"), ("fg; exit\n", "awake")):
            screen.press(keys)
            screen.wait_for(awaited)
        assert screen.wait_for_exit() == 0


def test_a_late_failure_is_a_refusal_only_if_the_conversation_did_not_go_on(home):
    started = home.context.now() - timedelta(minutes=5)
    add_chat(home, "untouched", minutes_ago=6)
    add_chat(home, "continued")
    assert [_never_began(home.context, each, started) for each in ("untouched", "continued")] == [True, False]


def test_the_picker_resumes_in_the_logged_folder_and_a_second_terminal_switches(home):
    add_account(home.context, "claude-code", "work")
    (home.workspace / "src").mkdir()
    add_chat(home, "newer", minutes_ago=1)
    add_chat(home, "older", folder="shop/src", minutes_ago=2)
    with terminal(home, "resume", "--", "--model", "m") as screen:
        screen.wait_for("Resume which")
        screen.press("9\n2\n")
        screen.wait_for("(?s)no number 9.*shop/src with .* --resume=older --model m.*waiting")
        try:
            with terminal(home, "phantom", "nobody") as second:
                second.wait_for("account is named")
            with terminal(home, "phantom", "work"):
                screen.wait_for("(?s)under account work.*shop/src with .* --resume=older --model m.*waiting")
            for session in ("older", "another"):
                add_chat(home, session, folder="shop/src")
            with terminal(home, "phantom", "origin") as second:
                second.wait_for("Name it with --session")
        finally:
            os.kill(live_chats(home.context)[0].pid, signal.SIGTERM)


@pytest.mark.parametrize(
    ("typed", "repeated"),
    [
        ("claude -c hello --model m --tools A B --verbose", "--model m --tools A B --verbose"),
        ("claude --restricted hello -r id --fork-session --effort=low -- -x", "--restricted --effort=low"),
        ("codex resume --last -c a=b -s read-only hello", "-c a=b -s read-only"),
        ("gemini -i hello -y -m m", "-y -m m"),
    ],
)
def test_a_restart_keeps_the_options_and_drops_the_prompt(typed, repeated):
    program, *arguments = typed.split()
    assert host_run_by(program).lasting(arguments) == repeated.split()
