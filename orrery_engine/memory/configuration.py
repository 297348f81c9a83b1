"""Syncthing's config.xml, written whole from the settings, so that none of its own defaults ever reaches out."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from orrery_engine.core import files
from orrery_engine.memory.settings import Member, Settings

_FORMAT = "36"  # Syncthing 1.19's. Later ones migrate it.
_DISCOVERY_PORT = 21047  # The user's own Syncthing may hold the usual one.
_ALWAYS = {
    "natEnabled": False,
    "stunKeepaliveStartS": 0,
    "urAccepted": -1,
    "crashReportingEnabled": False,
    "autoUpgradeIntervalH": 0,
    "startBrowser": False,
    "reconnectionIntervalS": 10,
    "localAnnouncePort": _DISCOVERY_PORT,
    "localAnnounceMCAddr": f"[ff12::8384]:{_DISCOVERY_PORT}",
}


class Api(files.Versioned):
    port: int = 0
    key: str = ""


def render(settings: Settings, store: Path, api: Api, name: str) -> bytes:
    root, network = Element("configuration", version=_FORMAT), settings.network
    members = {settings.device: Member(name)} if settings.device else {}
    for project, team in settings.teams:
        path = str(store / project.folder)
        folder = SubElement(root, "folder", id=team.id, label=team.name, path=path, type="sendreceive")
        folder.attrib |= {"fsWatcherEnabled": "true", "fsWatcherDelayS": "1", "rescanIntervalS": "60"}
        folder.set("ignorePerms", "true")
        SubElement(folder, "versioning", type="trashcan")  # Keeps what a teammate overwrites or deletes.
        for device, member in team.members.items():
            SubElement(folder, "device", id=device)
            members[device] = Member(member.name, member.addresses + members.get(device, Member("")).addresses)
    for device, member in members.items():
        element = SubElement(root, "device", id=device, name=member.name, introducer="false")
        _fill(element, {"address": [*member.addresses, "dynamic"], "autoAcceptFolders": False})
    # Without a password the web page is open to every local user. Nobody is told this one.
    gui = {"address": f"127.0.0.1:{api.port}", "apikey": api.key, "user": "orrery", "password": secrets.token_hex()}
    _fill(SubElement(root, "gui", enabled="true", tls="false"), gui)
    options = {
        "listenAddress": [network.listen, network.relay],
        "localAnnounceEnabled": network.local_discovery,
        "globalAnnounceEnabled": bool(network.discovery_server),
        "globalAnnounceServer": network.discovery_server,
        "relaysEnabled": bool(network.relay),
    }
    _fill(SubElement(root, "options"), options | _ALWAYS)
    return bytes(tostring(root, encoding="utf-8"))


def _fill(parent: Element, children: Mapping[str, object]) -> None:
    for tag, values in children.items():
        for value in filter(None, values) if isinstance(values, list) else [values]:
            SubElement(parent, tag).text = str(value).lower() if isinstance(value, bool) else str(value)
