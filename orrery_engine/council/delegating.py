"""One task for one host, which can be asked again in the same session."""

from pathlib import Path

from msgspec import structs

from orrery_engine.accounts import store as accounts
from orrery_engine.core.context import Context
from orrery_engine.core.errors import BadArgumentError, OrreryError
from orrery_engine.core.text import NAME_RULE, is_name
from orrery_engine.council import errands
from orrery_engine.council.asking import admit, ask, host_for
from orrery_engine.council.errands import Errand, Kind, Member, new_errand
from orrery_engine.jobs import control
from orrery_engine.jobs.records import Job
from orrery_engine.runs.progress import limit
from orrery_engine.runs.records import Record
from orrery_engine.setup.profile import Asker


class Wish(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    prompt: str
    client: str | None = None
    model: str | None = None
    effort: str | None = None
    account: str | None = None
    sandbox: str | None = None
    write: bool = False  # Asked for each time: a session that once wrote is resumed read-only.
    resume: str | None = None
    name: str | None = None  # Starts the session of this name, or resumes it.


def delegate(context: Context, asker: Asker, workspace: Path, wish: Wish) -> Errand:
    if wish.name is not None and not is_name(wish.name):
        raise BadArgumentError("That is not a name for a session.", NAME_RULE)
    if wish.resume is not None:
        earlier: Errand | None = errands.load(context, wish.resume, str(workspace))
    else:
        earlier = errands.find(context, wish.name, str(workspace)) if wish.name else None
    member = _member(context, workspace, wish, earlier)
    admit(context, asker, workspace, [member], wish.prompt, writes=wish.write)
    if earlier:
        control.require_idle(context, earlier.id)
        errand = errands.update(
            context,
            earlier.id,
            lambda was: structs.replace(was, members=[member], writes=wish.write, rounds=was.rounds + 1),
        )
    else:
        errand = new_errand(
            context, Kind.DELEGATION, workspace, wish.prompt, [member], name=wish.name, writes=wish.write
        )
    seconds = limit(context, "ORRERY_LAUNCH_SECONDS")
    errands.start(context, errand, answer, seconds, wish.prompt)
    return errand


def answer(context: Context, job: Job) -> None:
    errand = errands.load(context, job.owner)
    session = next((each.session for each in reversed(errand.answers) if each.session and each.ran), None)
    given = ask(context, job, errand, 0, errand.rounds, control.prompt_of(context, job), session)
    errands.add_answer(context, errand.id, given)
    if given.fault:
        raise OrreryError(given.fault, "")


def _member(context: Context, workspace: Path, wish: Wish, earlier: Errand | None) -> Member:
    places = {field: value for field in ("account", "sandbox") if (value := getattr(wish, field)) is not None}
    if earlier is None:
        holders = {account.client for account in accounts.read(context).accounts if account.name == wish.account}
        client = host_for(context, workspace, wish.client or (holders.pop() if len(holders) == 1 else None), wish.model)
        return Member(client=client, model=wish.model, effort=wish.effort, **places)
    member = earlier.members[0]
    if earlier.kind is not Kind.DELEGATION or earlier.workspace != str(workspace):
        raise OrreryError(
            f"{earlier.id} is not a delegation in this workspace.", f"It is a {earlier.kind} in {earlier.workspace}."
        )
    named = wish.client and host_for(context, workspace, wish.client)
    pairs = ((named, member.client), (wish.model, member.model), (wish.effort, member.effort))
    if any(asked not in (None, kept) for asked, kept in pairs):
        raise OrreryError("A session keeps its host, model and effort.", "Leave them out, or start a new delegation.")
    return structs.replace(member, **places)
