"""A team shares one project's memory. Two devices talk only when each of their users has named the other."""

import base64
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from orrery_engine.accounts.choosing import memory_folder
from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.memory import projects, syncthing
from orrery_engine.memory.addresses import checked_address, checked_device
from orrery_engine.memory.entries import plain_name
from orrery_engine.memory.notes import user_name
from orrery_engine.memory.projects import Found
from orrery_engine.memory.settings import Member, Team

_PREFIX = "orrery1-"


class Invitation(Struct, frozen=True, array_like=True):
    """No secret: whoever holds it must still be admitted."""

    team_id: Annotated[str, Meta(pattern=r"^orrery-[0-9a-f]{16}\Z")]
    team_name: str
    device: str
    inviter: str
    addresses: Annotated[list[str], Meta(max_length=8)]
    history: list[str]


def create(context: Context, workspace: Path, name: str | None) -> None:
    with _changing(context, workspace) as found:
        _refuse_second_team(found)
        found.project.team = Team(f"orrery-{secrets.token_hex(8)}", plain_name(name or "") or found.project.name)


def invite(context: Context, workspace: Path, addresses: Sequence[str]) -> str:
    with _changing(context, workspace) as found:
        team, inviter, reachable = _team_of(found), user_name(context, workspace), list(map(checked_address, addresses))
        invitation = Invitation(team.id, team.name, found.settings.device, inviter, reachable, found.marks.history)
    return _PREFIX + base64.urlsafe_b64encode(msgspec.json.encode(invitation)).decode().rstrip("=")


def join(context: Context, workspace: Path, code: str) -> None:
    invitation = _decode(code)
    with _changing(context, workspace) as found:
        if invitation.history and found.project.marks.isdisjoint(invitation.history):
            raise OrreryError("The invitation is for another project.", "Join from within a clone of that one.")
        if found.project.team is None or found.project.team.id != invitation.team_id:
            _refuse_second_team(found)
            if other := next((each for each, team in found.settings.teams if team.id == invitation.team_id), None):
                raise OrreryError(f"{other.name} is in that team already.", "Leave the team there first.")
            found.project.team = Team(invitation.team_id, plain_name(invitation.team_name))
        _add(found, invitation.device, invitation.inviter, invitation.addresses)


def admit(context: Context, workspace: Path, device: str, name: str, addresses: Sequence[str]) -> None:
    with _changing(context, workspace) as found:
        _add(found, device, name, addresses)


def remove(context: Context, workspace: Path, device: str) -> None:
    with projects.changing(context, workspace) as found:
        if _team_of(found).members.pop(checked_device(device), None) is None:
            raise OrreryError("That device is not in this team.", "`orrery sync status` lists those that are.")


def leave(context: Context, workspace: Path) -> None:
    with projects.changing(context, workspace) as found:
        _team_of(found)
        found.project.team = None


@contextmanager
def _changing(context: Context, workspace: Path) -> Iterator[Found]:
    if memory_folder(context):
        raise OrreryError("This sandbox's memory is isolated, so it is never synced.", "Leave it with `orrery exit`.")
    with projects.changing(context, workspace) as found:
        syncthing.ensure_device(context, found.settings)
        yield found


def _team_of(found: Found) -> Team:
    if found.project.team is None:
        raise OrreryError("This project has no team.", "Make one with `orrery sync team create`.")
    return found.project.team


def _refuse_second_team(found: Found) -> None:
    if team := found.project.team:
        raise OrreryError(f"This project is in the team {team.name}.", "To change, run `orrery sync team leave`.")


def _add(found: Found, device: str, name: str, addresses: Sequence[str]) -> None:
    if (device := checked_device(device)) == found.settings.device:
        raise OrreryError("That is this device.", "The other person runs this step, on their machine.")
    _team_of(found).members[device] = Member(plain_name(name), list(map(checked_address, addresses)))


def _decode(code: str) -> Invitation:
    try:
        packed = base64.urlsafe_b64decode("".join(code.split()).removeprefix(_PREFIX) + "==")
        return msgspec.json.decode(packed, type=Invitation)
    except (ValueError, msgspec.DecodeError):
        raise BadArgumentError("That is not an invitation.", f"Copy it whole: it begins with {_PREFIX}") from None
