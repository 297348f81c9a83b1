"""Real Syncthing, which only ever runs on loopback with every kind of discovery off."""

import shutil
import signal
import socket
import subprocess
import time
from http.client import HTTPConnection
from xml.etree import ElementTree

import psutil
import pytest

from orrery_engine.core import files
from orrery_engine.core.errors import OrreryError
from orrery_engine.memory import daemon, settings, syncthing, teams
from orrery_engine.memory.configuration import Api
from orrery_engine.memory.status import status
from tests.support import BIN, write

needs_syncthing = pytest.mark.skipif(not shutil.which("syncthing"), reason="Syncthing is not installed")
OFF = {
    "globalAnnounceEnabled": "false",
    "relaysEnabled": "false",
    "natEnabled": "false",
    "crashReportingEnabled": "false",
    "urAccepted": "-1",
    "autoUpgradeIntervalH": "0",
    "stunKeepaliveStartS": "0",
}


def config_of(person):
    return ElementTree.parse(syncthing.home(person.context) / "config.xml")


def options_of(person):
    return {option.tag: option.text for option in config_of(person).find("options")}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def start():
    addresses = {}

    def start(person):
        address = addresses.setdefault(person, free_address())
        assert person.ask("sync", "daemon", "--detach", "--no-local-discovery", "--listen", address)["running"]
        return address

    yield start
    for person in addresses:
        daemon.stop(person.context)


def test_without_syncthing_there_is_a_hint(one):
    assert "apt install syncthing" in one.refusal("sync", "team", "create", PATH=str(one.path))
    assert one.ask("sync", "status", PATH=str(one.path))["installed"] is False


@needs_syncthing
def test_only_local_discovery_is_on_until_a_server_is_named(one):
    teams.create(one.context, one.workspace, None)  # Syncthing has read this configuration, and has not run.
    assert options_of(one).items() >= (OFF | {"localAnnounceEnabled": "true", "listenAddress": "tcp://:22047"}).items()
    assert config_of(one).findall("folder") == []
    daemon.prepare(one.context, {"discovery_server": "https://a.invalid/v2/", "relay": "relay://a.invalid:22067"})
    syncthing.configure(one.context, settings.load(one.context))
    named = {"globalAnnounceEnabled": "true", "globalAnnounceServer": "https://a.invalid/v2/", "relaysEnabled": "true"}
    assert options_of(one).items() >= (OFF | named).items()


@needs_syncthing
def test_mistakes_are_refused(one, two):
    one.commit("One project")
    two.commit("Another")
    assert "team create" in one.refusal("sync", "invite")
    device = one.ask("sync", "team", "create")["device"]
    code = teams.invite(one.context, one.workspace, [])
    mistyped = ("B" if device[0] == "A" else "A") + device[1:]
    for why, mistake in {
        "another project": lambda: teams.join(two.context, two.workspace, code),
        "not an invitation": lambda: teams.join(two.context, two.workspace, code[:-9]),
        "this device": lambda: teams.join(one.context, one.workspace, code),
        "in the team": lambda: teams.create(one.context, one.workspace, "second"),
        "not a device id": lambda: teams.admit(one.context, one.workspace, mistyped, "", []),
        "not an address": lambda: daemon.prepare(one.context, {"listen": "default"}),
    }.items():
        with pytest.raises(OrreryError, match=why):
            mistake()


@needs_syncthing
def test_two_instances_converge_after_writes_made_while_apart(one, two, start):
    one.commit()
    two.git("clone", one.workspace, ".")
    one.remember("before")
    one.remember("private", one.path)
    write(one.folder / "stray.txt", "stays")
    one.ask("sync", "team", "create", "shop")
    code = one.ask("sync", "team", "invite", "--address", start(one))["invitation"]
    device = two.ask("sync", "team", "join", code)["device"]
    address = start(two)
    until(lambda: [peer.device for peer in status(one.context).waiting] == [device])
    assert two.texts() == []

    one.ask("sync", "team", "invite", device, "--address", address)
    until(lambda: two.texts() == ["before"])
    assert [member["connected"] for member in one.ask("sync", "status")["teams"][0]["members"]] == [True]
    assert "--stop" in one.refusal("memory", "storage", "vault")
    for person in (one, two):
        assert_private(person)

    assert not two.ask("sync", "daemon", "--stop")["running"]
    one.remember("summary", token=one.read().token)
    two.remember("apart")
    two.ask("memory", "storage", two.path / "vault")
    start(two)
    until(lambda: one.texts() == two.texts() == ["apart", "summary"])
    assert {entry.text: entry.own for entry in two.load().current} == {"apart": True, "summary": False}
    assert [path.name for path in two.folder.parent.iterdir()] == [two.folder.name]
    assert not (two.folder / "stray.txt").exists()

    one.ask("sync", "team", "remove", device)
    until(lambda: not status(two.context).teams[0].members[0].connected)


@needs_syncthing
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_syncthing_ends_with_the_daemon_or_can_still_be_stopped(one, ending):
    command = [BIN / "orrery", "sync", "daemon", "--no-local-discovery", "--listen", free_address()]
    with subprocess.Popen(command, env=one.context.child_env(), cwd=one.path, stdout=subprocess.DEVNULL) as process:
        try:
            until(lambda: syncthing.ask(one.context, "system/ping"))
            process.send_signal(ending)
            process.wait(30)
            assert syncthing.is_running(one.context) is (ending is signal.SIGKILL)
        finally:
            daemon.stop(one.context)
    assert not processes_of(one)


def processes_of(person):
    flag = f"--home={syncthing.home(person.context)}"
    return [process for process in psutil.process_iter(["cmdline"]) if flag in (process.info["cmdline"] or [])]


def assert_private(person):
    live = syncthing.ask(person.context, "config")
    assert {name: str(live["options"][name]).lower() for name in OFF} == OFF
    assert [folder["path"] for folder in live["folders"]] == [str(person.folder)]
    sockets = [each for process in processes_of(person) for each in process.net_connections()]
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}
    without_key = HTTPConnection("127.0.0.1", files.load(syncthing.home(person.context) / "api.json", Api).port)
    without_key.request("GET", "/rest/config")
    assert without_key.getresponse().status in (401, 403)
    without_key.close()
