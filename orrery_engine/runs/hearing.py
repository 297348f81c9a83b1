"""Takes in what Sol has said, whoever started it."""

import os
from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.observation import Ending, Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.evidence.proof import Proof, Verdict
from orrery_engine.hosts.launchers import LAUNCHERS
from orrery_engine.runs.finding import Finder, patiently
from orrery_engine.runs.progress import record
from orrery_engine.runs.records import Checked, Reviewed, ReviewKind, Run, State, digest_of
from orrery_engine.runs.site import Site
from orrery_engine.runs.tree.snapshot import compare

FILE_TIME_SLACK_SECONDS = 0.02
_GRAVEST_FIRST = (Verdict.RETHINK, Verdict.FIX_FIRST, None, Verdict.SHIP)


def hear(context: Context, run: Run, kind: ReviewKind, proof: Proof, isolation: ReadOnly, changed: list[str]) -> Run:
    digest = digest_of(run.contents) if kind == "final" else None
    event = Reviewed(at=context.now(), kind=kind, digest=digest, proof=proof, isolation=isolation, changed=changed)
    return record(context, run, event)


def hear_native(context: Context, run: Run, kind: ReviewKind, advisor_id: str | None) -> None:
    """Of several, the one that objects most is heard first."""
    if run.advisor.role is None:
        raise OrreryError("This profile has no Sol that the chat can spawn.", "Call review_run without workerId.")
    proofs = patiently(lambda: Finder(context, run, run.advisor).advisors(kind, advisor_id), run.opened)
    if proofs and (last := proofs[-1].observed) and last.ending is Ending.OPEN:
        raise OrreryError(f"Sol ({last.id}) has not finished.", "Wait for it, then call review_run again.")
    for proof in sorted(proofs, key=lambda proof: _GRAVEST_FIRST.index(proof.verdict)):
        if run.is_open and (kind == "consult" or run.state is State.REVIEW):
            site, sol, isolation = Site(context, run), proof.observed, _isolation(run, proof)
            could_write = sol and sol.tool_calls and isolation is not ReadOnly.TOOL_ALLOWLIST
            changed = _changed_while(site, sol) if sol and could_write else []
            changed += site.edits_since_verified() if kind == "final" else []
            run = hear(context, run, kind, proof, isolation, sorted(set(changed)))


def hear_objections(context: Context, run: Run) -> Run:
    """A parent cannot get round a Sol that it spawned by not telling Orrery, and asking another."""
    if run.advisor.role is None or not run.last(Checked):
        return run
    finder = Finder(context, run, run.advisor)
    kinds: tuple[ReviewKind, ...] = ("consult", "final") if run.state in (State.REVIEW, State.ACCEPT) else ("consult",)
    heard = [(kind, proof) for kind in kinds for proof in finder.advisors(kind, None)]
    for kind, proof in sorted(heard, key=lambda each: _GRAVEST_FIRST.index(each[1].verdict)):
        if proof.verdict is Verdict.RETHINK or (kind, proof.verdict) == ("final", Verdict.FIX_FIRST):
            return hear(context, run, kind, proof, _isolation(run, proof), [])
    return run


def _isolation(run: Run, proof: Proof) -> ReadOnly:
    return LAUNCHERS[run.advisor.client].isolation(proof.observed) if proof.observed else ReadOnly.PROMPT_ONLY


def _changed_while(site: Site, sol: Observation) -> list[str]:
    def changed_at(path: Path) -> float:
        """For a file that is gone, its folder tells."""
        return next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat().st_ctime

    began = sol.started.timestamp() - FILE_TIME_SLACK_SECONDS if sol.started else 0.0
    changes = compare(site.git, site.last_seen(), site.look(remember=False))
    return [path for path in changes if changed_at(site.git.root / path) >= began]
