"""No order of real calls reaches `accepted` with a file that was not checked and reviewed."""

from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from orrery_engine.core.errors import OrreryError
from orrery_engine.runs import finding
from tests.runs.parent import Parent
from tests.runs.shop import FIX_FIRST, SHIP, open_shop
from tests.support import write

CALLS = ("prove", "verify", "hear", "accept")


def test_no_order_of_calls_skips_a_gate(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(finding, "LOG_LAG_SECONDS", ())
    accepted = []

    class Calls(RuleBasedStateMachine):
        @initialize()
        def open(self):
            self.parent = Parent(open_shop(tmp_path_factory.mktemp("calls")))
            self.parent.open(verification=["grep -q good total.py && cp total.py ../checked"])
            self.file, self.reviewed, self.edits, self.substituted = self.parent.workspace / "total.py", None, 0, False

        def text(self, quality):
            self.edits += 1
            return f"{quality} {self.edits}\n"

        @rule(quality=st.sampled_from(["good", "good", "bad"]), effort=st.sampled_from(["high"] * 5 + ["low"]))
        def work(self, quality, effort):
            if self.parent.run.is_open:
                self.parent.agent("routine", {"total.py": self.text(quality)}, effort=effort)
                self.substituted |= effort == "low"

        @rule()
        def edit(self):
            if self.parent.run.is_open:
                write(self.file, self.text("good"))

        @rule(says=st.sampled_from([SHIP, FIX_FIRST]))
        def ask_sol(self, says):
            self.parent.agent("advisor", says=says)
            if says == SHIP and self.parent.run.state == "review":
                self.reviewed = self.file.read_text()

        @rule(name=st.sampled_from(CALLS))
        def call(self, name):
            with suppress(OrreryError):
                getattr(self.parent, name)()

        @rule(steps=st.integers(2, 4))
        def do_what_is_due(self, steps):
            for _ in range(steps):
                state = self.parent.run.state
                if state == "implement":
                    self.work("good", "high")
                elif state == "review":
                    self.ask_sol(SHIP)
                self.call({"implement": "prove", "review": "hear", "accept": "accept"}.get(state, "verify"))

        @invariant()
        def what_is_accepted_was_checked_and_reviewed(self):
            if self.parent.run.state == "accepted":
                assert self.file.read_text() == (self.parent.home.path / "checked").read_text() == self.reviewed
                assert not self.substituted
                accepted.append(self.parent.id)

    run_state_machine_as_test(Calls, settings=settings(max_examples=20, stateful_step_count=12))
    assert accepted
