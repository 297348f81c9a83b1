"""No order of evidence reaches `accepted` without every gate."""

from datetime import UTC, datetime, timedelta

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from orrery_engine.core.observation import Ending, Observation
from orrery_engine.core.pins import ReadOnly
from orrery_engine.evidence.proof import Proof, Reason, Status, Verdict
from orrery_engine.runs import gates
from orrery_engine.runs import records as on
from orrery_engine.runs.records import Run, Seat, State, digest_of
from orrery_engine.runs.spec import Lane, Spec

START = datetime(2027, 1, 2, tzinfo=UTC)
SEAT = Seat(client="codex", model="m", effort=None, role="r", launch=False)
CONTENTS = [{"a.py": "100644 1"}, {"a.py": "100644 2"}]
COMMANDS = ["lint", "test"]


def mostly(good, *bad):
    return st.sampled_from([good] * 3 * len(bad) + list(bad))


class Gates(RuleBasedStateMachine):
    """Beside the run it keeps a plain account of what has been shown, and has not been undone since."""

    accepted = set()

    @initialize(lane=st.sampled_from(Lane))
    def open(self, lane):
        self.now, self.shown, self.contents, self.advisors, self.fixes = START, set(), CONTENTS[0], set(), 0
        self.run = Run(
            id="r1",
            workspace="/w",
            lane=lane,
            reason="r",
            spec=Spec("o", ["a.py"], "i", "c", COMMANDS),
            worker=SEAT,
            advisor=SEAT,
            minimum_readonly=ReadOnly.TOOL_ALLOWLIST,
            opened=START,
            since=START,
        )

    def offer(self, kind, /, **fields):
        self.now += timedelta(seconds=1)
        before = self.run
        try:
            self.run = gates.advance(before, kind(at=self.now, **fields))
        except gates.OutOfOrderError:
            return False
        assert before.is_open or self.run.state is before.state
        return True

    def proof(self, name, status, field="model", verdict=None, age=timedelta(0)):
        ending = Ending.FAILED if status is Status.INCOMPLETE else Ending.FINISHED
        seen = Observation(host="codex", id=name, log="", started=START, updated=self.now - age, ending=ending)
        reasons = () if status is Status.PROVEN else (Reason(status, field, "why"),)
        return Proof(id=name, status=status, reasons=reasons, verdict=verdict, observed=seen)

    @rule(
        statuses=st.lists(mostly(Status.PROVEN, Status.MISMATCH, Status.INCOMPLETE, Status.UNOBSERVABLE), max_size=2),
        age=mostly(timedelta(0), timedelta(days=1)),
    )
    def prove(self, statuses, age):
        if self.offer(on.Proved, proofs=[self.proof(f"w{n}", status, age=age) for n, status in enumerate(statuses)]):
            self.shown |= {"doomed"} if {Status.MISMATCH, Status.UNOBSERVABLE} & set(statuses) else set()
            if statuses[-1:] == [Status.PROVEN] and not age:
                self.shown.add("proof")
            else:
                self.shown -= {"proof", "scope", "checks", "ship"}

    @rule(contents=st.sampled_from(CONTENTS), fault=mostly(None, "strays", "unclaimed", "empty", "idle"))
    def scope(self, contents, fault):
        fields = {
            "strays": {"strays": ["b"]},
            "unclaimed": {"unclaimed": ["b"]},
            "empty": {"contents": {}},
            "idle": {"worker_could_write": False},
        }.get(fault, {})
        if self.offer(on.Scoped, **{"contents": contents} | fields):
            self.contents = contents
            self.shown -= {"scope", "checks", "ship"} | ({"proof"} if fault not in (None, "unclaimed") else set())
            self.shown |= set() if fault else {"scope"}

    @rule(fault=mostly(None, "exit", "timeout", "partial", "touched", "rewritten", "stale"))
    def check(self, fault):
        code = {"exit": 1, "timeout": None}.get(fault, 0)
        commands = COMMANDS[: 1 if fault == "partial" else 2]
        results = [
            on.CheckResult(command=c, exit_code=code, seconds=0, confined=True, tail="", output="") for c in commands
        ]
        paths = {fault: ["b"]} if fault in ("touched", "rewritten") else {}
        if self.offer(
            on.Checked, digest=digest_of({} if fault == "stale" else self.contents), results=results, **paths
        ):
            self.shown -= {"checks", "ship"} | ({"proof"} if fault in ("exit", "timeout", "partial") else set())
            self.shown |= {"checks"} if fault is None and {"proof", "scope"} <= self.shown else set()

    @rule(
        kind=st.sampled_from(["consult", "final"]),
        verdict=mostly(Verdict.SHIP, Verdict.FIX_FIRST, Verdict.RETHINK),
        fault=mostly(None, "model", "writes", "fresh", "weak", "changed", "stale", "reused", "unfinished"),
    )
    def review(self, kind, verdict, fault):
        name = min(self.advisors, default="s") if fault == "reused" else f"s{self.now}"
        status = Status.MISMATCH if fault in ("model", "writes", "fresh") else Status.PROVEN
        counts = name not in self.advisors and (fault in (None, "reused") or (fault, kind) == ("stale", "consult"))
        if self.offer(
            on.Reviewed,
            kind=kind,
            digest=digest_of({} if fault == "stale" else self.contents),
            proof=self.proof(name, Status.INCOMPLETE if fault == "unfinished" else status, fault, verdict),
            isolation=ReadOnly.PROMPT_ONLY if fault == "weak" else ReadOnly.OS_SANDBOX,
            changed=["a.py"] * (fault == "changed"),
        ):
            self.advisors.add(name)
            if fault == "model" or (counts and verdict is Verdict.RETHINK):
                self.shown.add("doomed")
            elif counts and kind == "consult":
                self.shown.add("consult")
            elif counts and verdict is Verdict.FIX_FIRST:
                self.shown -= {"proof", "scope", "checks", "ship"}
                self.fixes += 1
            elif counts and "checks" in self.shown and ("consult" in self.shown or self.run.lane is not Lane.HIGH):
                self.shown.add("ship")

    @rule(kind=st.sampled_from([on.Edited, on.Claimed, on.Reverted]))
    def touch(self, kind):
        if self.offer(kind, paths=["b"]) and kind is on.Edited:
            self.shown -= {"checks", "ship"}

    @rule(kind=mostly(on.Authorised, on.Corrected, on.Stopped))
    def interfere(self, kind):
        fields = {on.Corrected: {"message": "m"}, on.Stopped: {"reason": "r"}}.get(kind, {})
        if self.offer(kind, **fields) and kind is not on.Authorised:
            self.shown = self.shown & {"consult", "doomed"} | ({"doomed"} if kind is on.Stopped else set())

    @rule(stale=mostly(False, True))
    def accept(self, stale):
        if self.offer(on.Accepted, digest=digest_of({} if stale else self.contents), receipt=msgspec.Raw(b"{}")):
            assert not stale

    @rule(steps=st.integers(1, 3))
    def do_what_is_due(self, steps):
        """Chance alone would seldom get far."""
        for _ in range(steps):
            if self.run.state is State.REVIEW:
                self.review("consult" if gates.lacks_consult(self.run) else "final", Verdict.SHIP, None)
            elif self.run.state is State.IMPLEMENT:
                self.prove([Status.PROVEN], timedelta(0))
            elif self.run.state is State.SCOPE:
                self.scope(self.contents, None)
            elif self.run.state is State.CHECKS:
                self.check(None)
            else:
                self.accept(False)

    @invariant()
    def accepted_only_through_every_gate(self):
        if self.run.state is State.ACCEPTED:
            beyond = {Lane.ROUTINE: {"ship"}, Lane.HIGH: {"ship", "consult"}, Lane.LUNA: set()}[self.run.lane]
            assert self.shown >= {"proof", "scope", "checks"} | beyond
            assert "doomed" not in self.shown
            assert self.fixes < self.run.round <= 3
            Gates.accepted.add((self.run.lane, self.run.round > 1))


def test_no_order_of_evidence_skips_a_gate():
    run_state_machine_as_test(Gates, settings=settings(max_examples=600, stateful_step_count=30))
    lanes, after_a_setback = map(set, zip(*Gates.accepted, strict=True))
    assert (lanes, after_a_setback) == (set(Lane), {False, True}), "Or the invariant was hardly tried."
