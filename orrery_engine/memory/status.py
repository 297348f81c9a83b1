"""Whether sync runs, and with whom."""

from msgspec import Struct

from orrery_engine.core.context import Context
from orrery_engine.core.text import plural
from orrery_engine.memory import settings as stored
from orrery_engine.memory import syncthing
from orrery_engine.memory.entries import plain_name
from orrery_engine.memory.settings import Project, Team


class Peer(Struct, frozen=True):
    device: str
    name: str
    connected: bool = False


class TeamStatus(Struct, frozen=True):
    name: str
    project: str
    state: str
    members: list[Peer]


class Status(Struct, frozen=True, rename="camel"):
    installed: bool
    running: bool
    device: str | None
    listen: str
    local_discovery: bool
    discovery_server: str | None
    relay: str | None
    teams: list[TeamStatus]
    waiting: list[Peer]  # They have called, and nobody has admitted them.
    problems: list[str]


def status(context: Context) -> Status:
    settings = stored.load(context)
    network, knocking = settings.network, syncthing.ask(context, "cluster/pending/devices") or {}
    connections = (syncthing.ask(context, "system/connections") or {}).get("connections") or {}
    listeners = (syncthing.ask(context, "system/status") or {}).get("connectionServiceStatus") or {}
    connected = {device for device, connection in connections.items() if connection["connected"]}
    return Status(
        installed=syncthing.program(context) is not None,
        running=syncthing.is_running(context),
        device=settings.device or None,
        listen=network.listen,
        local_discovery=network.local_discovery,
        discovery_server=network.discovery_server or None,
        relay=network.relay or None,
        teams=[_of_team(context, project, team, connected) for project, team in settings.teams],
        waiting=[Peer(device, plain_name(facts["name"])) for device, facts in knocking.items()],
        problems=[listener["error"] for listener in listeners.values() if listener["error"]],
    )


def describe(status: Status) -> list[tuple[str, str]]:
    """Labelled lines, for the command line and the dashboard alike."""
    if not status.installed:
        return [("sync", f"○ needs Syncthing. {syncthing.INSTALL_HINT}")]
    lines = [("sync", "● running" if status.running else "○ stopped. Start it with `orrery sync daemon --detach`.")]
    lines += [("problem", f"✗ {problem}") for problem in status.problems]
    if status.device:
        means = ["local discovery" * status.local_discovery, status.discovery_server, status.relay]
        found_by = ", ".join(filter(None, means)) or "its address only"
        lines += [("device", status.device), ("listens", f"{status.listen}, found by {found_by}")]
    for team in status.teams:
        lines.append(("team", f"{team.name} shares the memory of {team.project}: {team.state}"))
        for peer in team.members:
            lines.append(("", f"{'● connected' if peer.connected else '○ away'}  {peer.name or peer.device[:7]}"))
            lines.append(("", f"  {peer.device}"))
    if not status.teams:
        lines.append(("team", "none, so nothing is shared. In a project, run `orrery sync team create`."))
    for peer in status.waiting:
        lines.append(("waiting", f"! {peer.name}. If they confirm this id: orrery sync team invite {peer.device}"))
    return lines


def _of_team(context: Context, project: Project, team: Team, connected: set[str]) -> TeamStatus:
    facts = syncthing.ask(context, f"db/status?folder={team.id}") or {}
    behind = facts.get("needFiles") and f"{plural(facts['needFiles'], 'file')} to fetch"
    peers = [Peer(device, member.name, device in connected) for device, member in team.members.items()]
    return TeamStatus(team.name, project.name, facts.get("error") or behind or facts.get("state") or "stopped", peers)
