"""The tools for delegation, the council and specifications. Each docstring is the description that a model reads."""

from orrery_engine.council import delegating, drafting, errands, magi
from orrery_engine.council.delegating import Wish
from orrery_engine.jobs import records
from orrery_engine.mcp.definition import Tool
from orrery_engine.mcp.errand_standing import errand_standing
from orrery_engine.mcp.records import Result
from orrery_engine.mcp.session import Session
from orrery_engine.runs import driving, opening, rights
from orrery_engine.runs.spec import SpecError, parse_spec
from orrery_engine.runs.standing import Standing, standing
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker, Strict


class Delegation(Wish, frozen=True, kw_only=True):
    workspace: str | None = None


class Council(Strict, frozen=True):
    topics: str
    rounds: int = magi.USUAL_ROUNDS
    members: list[str] = []
    workspace: str | None = None


class Drafting(Strict, frozen=True):
    report: str
    client: str | None = None
    workspace: str | None = None


class OfSpec(Strict, frozen=True):
    spec: str
    workspace: str | None = None


class Following(Strict, frozen=True):
    run_id: str
    since: int = 0


class SpecCheck(Result, frozen=True):
    valid: bool
    faults: list[str]
    files: list[str]
    commands: list[str]


class Progress(Result, frozen=True):
    state: str
    reason: str | None
    log: list[str]
    next_since: int


def orrery_delegate(session: Session, arguments: Delegation) -> Standing:
    """Gives one task to a host (codex, claude-code, gemini), read-only unless write. resume: an earlier id or name."""
    errand = delegating.delegate(session.context, Asker.MODEL, session.workspace(arguments.workspace), arguments)
    return errand_standing(session.context, errand.id)


def orrery_magi(session: Session, arguments: Council) -> Standing:
    """Has several vendors' models debate topics, split at ";", and counts votes. members: HOST or HOST=MODEL."""
    context, workspace = session.context, session.workspace(arguments.workspace)
    members = magi.choose_members(context, workspace, arguments.members)
    errand = magi.convene(context, Asker.MODEL, workspace, arguments.topics, arguments.rounds, members)
    return errand_standing(context, errand.id)


def orrery_spec(session: Session, arguments: Drafting) -> Standing:
    """Drafts a specification from a report: a council's id, or text."""
    workspace = session.workspace(arguments.workspace)
    errand = drafting.draft(session.context, Asker.MODEL, workspace, arguments.report, arguments.client, None)
    return errand_standing(session.context, errand.id)


def orrery_spec_verify(session: Session, arguments: OfSpec) -> SpecCheck:
    """Checks a specification (Markdown, or a draft's id) and lists its commands. Runs nothing."""
    try:
        spec = parse_spec(drafting.text_of(session.context, arguments.spec)).spec
    except SpecError as error:
        return SpecCheck(False, error.faults, [], [])
    return SpecCheck(True, [], spec.files, spec.verification)


def orrery_spec_implement(session: Session, arguments: OfSpec) -> Standing:
    """Takes a specification (Markdown, or a draft's id) through a whole run, with launched workers."""
    context, request = session.context, parse_spec(drafting.text_of(session.context, arguments.spec))
    run = opening.prepare(context, session.wanted(arguments.workspace, None, None), request, launch_all=True)
    approvals.require(context, run.workspace, rights.for_run(context, run))
    driving.detach(context, opening.open_run(context, Asker.MODEL, run), Asker.MODEL, attended=True)
    return standing(context, run.id)


def orrery_spec_status(session: Session, arguments: Following) -> Progress:
    """A run's state, and its log from line `since`."""
    stands = (errand_standing if errands.is_errand_id(arguments.run_id) else standing)(
        session.context, arguments.run_id
    )
    lines = records.log_lines(session.context, stands.run_id)
    return Progress(stands.state, stands.reason, lines[max(0, arguments.since) :][-200:], len(lines))


COUNCIL_TOOLS = (
    Tool(orrery_delegate),
    Tool(orrery_magi),
    Tool(orrery_spec),
    Tool(orrery_spec_verify, read_only=True),
    Tool(orrery_spec_implement),
    Tool(orrery_spec_status, read_only=True),
)
