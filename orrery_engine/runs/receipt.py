"""A receipt: what an accepted run showed. It is written once."""

import re
from datetime import datetime

import msgspec

from orrery_engine.core.bodies import Body
from orrery_engine.core.markdown import code_span, markdown_table
from orrery_engine.core.pins import Evidence, ReadOnly
from orrery_engine.core.text import listed, short_count, short_duration
from orrery_engine.evidence.proof import Proof, Status, Verdict
from orrery_engine.evidence.wording import routing
from orrery_engine.runs import records as on
from orrery_engine.runs.flags import ran_no_test
from orrery_engine.runs.records import Record, Run, verdict_of
from orrery_engine.runs.spec import Lane

_FAMILY = re.compile(r"claude|gemini|gpt|codex|grok|llama|mistral|qwen|deepseek|kimi|glm")


class Agent(Record, frozen=True, kw_only=True):
    body: Body
    task: str  # implement, consult or final
    round: int
    host: str | None
    id: str
    launched: bool
    account: str | None = None
    model: str | None  # As pinned.
    effort: str | None
    status: Status
    evidence: Evidence | None
    isolation: ReadOnly | None = None
    verdict: Verdict | None = None
    tokens: int
    seconds: float


class File(Record, frozen=True, kw_only=True):
    path: str
    mode: str | None
    hash: str | None  # Git's id of the contents. None for a deletion.


class Check(Record, frozen=True, kw_only=True):
    command: str
    exit_code: int | None
    seconds: float
    confined: bool


class Receipt(Record, frozen=True, kw_only=True):
    run_id: str
    title: str
    lane: Lane
    reason: str
    opened: datetime
    accepted: datetime
    rounds: int
    verdict: Verdict | None  # None for Luna, whom the parent reviews.
    other_family: bool | None  # Whether Sol's model is from another family than the worker's.
    agents: list[Agent]
    files: list[File]
    checks: list[Check]
    notes: list[str]
    tokens: int
    seconds: float


def receipt_of(run: Run) -> Receipt | None:
    accepted = run.last(on.Accepted)
    return msgspec.json.decode(accepted.receipt, type=Receipt) if accepted else None


def agents_of(run: Run) -> list[Agent]:
    rounds = {proof.id: (proved.round, proof) for proved in run.each(on.Proved) for proof in proved.proofs}
    agents = [_agent(run.body, "implement", number, proof) for number, proof in rounds.values()]
    for review in run.each(on.Reviewed):
        agent = _agent(Body.SOL, review.kind, review.round, review.proof)
        agents.append(msgspec.structs.replace(agent, isolation=review.isolation, verdict=verdict_of(run, review)))
    accounts = {run.body: run.worker.account, Body.SOL: run.advisor.account}
    return [
        msgspec.structs.replace(agent, account=accounts[agent.body]) if agent.launched else agent for agent in agents
    ]


def notes_on(run: Run) -> list[str]:
    """What a reader of the change should know."""
    scoped, checked = run.last(on.Scoped), run.last(on.Checked)
    by_products = run.by_products - run.contents.keys()
    named = {
        "Ran no test": [each.command for each in checked.results if ran_no_test(each.tail)] if checked else [],
        "Written, but not in the diff": scoped.unseen_writes if scoped else [],
        "Edited after a check, and checked again": {path for edit in run.each(on.Edited) for path in edit.paths},
        "Rewritten while the checks ran": {path for checked in run.each(on.Checked) for path in checked.rewritten},
        "Claimed by a person, and not covered": run.claimed,
        "Changed by other runs meanwhile": scoped.of_other_runs if scoped else [],
        "By-products, not covered": by_products,
    }
    return [
        *(scoped.flags if scoped else ()),
        *(f"{label}: {listed(paths)}" for label, paths in named.items() if paths),
    ]


def draw_up(run: Run, now: datetime) -> Receipt:
    agents, checked = agents_of(run), run.last(on.Checked)
    is_reviewed = run.lane is not Lane.LUNA
    return Receipt(
        run_id=run.id,
        title=run.spec.title,
        lane=run.lane,
        reason=run.reason,
        opened=run.opened,
        accepted=now,
        rounds=run.round,
        verdict=on.verdicts(run, "final")[-1][0] if is_reviewed else None,
        other_family=_family(run.worker.model) != _family(run.advisor.model) if is_reviewed else None,
        agents=agents,
        files=[
            File(path=path, mode=entry and entry.split()[0], hash=entry and entry.split()[1])
            for path, entry in run.contents.items()
        ],
        checks=msgspec.convert(checked.results if checked else [], list[Check], from_attributes=True),
        notes=notes_on(run),
        tokens=sum(agent.tokens for agent in agents),
        seconds=round((now - run.opened).total_seconds(), 1),
    )


def as_markdown(receipt: Receipt) -> str:
    """For a pull request. Every text from outside is in a code span, where it stays text."""
    review = {True: "from another model family", False: "from the same model family", None: ""}[receipt.other_family]
    verdict = f"Sol, {review}, says **{receipt.verdict}**." if receipt.verdict else "No Sol reviews Luna's work."
    agents = [
        (
            f"{agent.body.title()}, {agent.task}, round {agent.round}",
            f"{code_span(routing(agent.model, agent.effort))} on {agent.host}",
            f"{agent.status}, {agent.evidence or 'no evidence'}",
            f"{agent.verdict or 'void'}, {agent.isolation}" if agent.isolation else "",
            short_count(agent.tokens),
            short_duration(agent.seconds),
        )
        for agent in receipt.agents
    ]
    checks = [
        (code_span(check.command), str(check.exit_code), f"{check.seconds:.1f}s", "yes" if check.confined else "no")
        for check in receipt.checks
    ]
    parts = [
        f"### Orrery receipt {receipt.run_id}",
        f"{code_span(receipt.title)}\n\nLane {receipt.lane}: {code_span(receipt.reason)}\n\n{verdict} "
        f"{short_count(receipt.tokens)} tokens, {short_duration(receipt.seconds)}.",
        markdown_table(("Who", "Pin", "Proof", "Verdict", "Tokens", "Time"), agents),
        markdown_table(("Check", "Exit", "Time", "Confined"), checks),
        markdown_table(
            ("File", "Git blob"), [(code_span(file.path), file.hash or "deleted") for file in receipt.files]
        ),
        "\n".join(f"- {code_span(note)}" for note in receipt.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _agent(body: Body, task: str, number: int, proof: Proof) -> Agent:
    seen = proof.observed
    return Agent(
        body=body,
        task=task,
        round=number,
        host=proof.host,
        id=proof.id,
        launched=seen is not None and not seen.native and seen.role is not None,
        model=proof.pin.model,
        effort=proof.pin.effort,
        status=proof.status,
        evidence=proof.evidence,
        tokens=sum(agent.tokens.total for agent in (seen, *proof.handed_to) if agent),
        seconds=round(seen.seconds, 1) if seen else 0.0,
    )


def _family(model: str) -> str:
    known = _FAMILY.search(model.lower())
    name = known[0] if known else re.split(r"[^a-z]", model.lower().rpartition("/")[2])[0]
    return "gpt" if name in ("codex", "o") else name
