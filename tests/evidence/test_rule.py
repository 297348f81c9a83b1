import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from orrery_engine.core.observation import Ending, Observation, Turns
from orrery_engine.core.pins import Pin
from orrery_engine.evidence.rule import Family, judge
from orrery_engine.evidence.wording import turn_strip

PIN = Pin("role", "model-1", "high")


def turns(count=1, model="model-1", served=None, effort="high"):
    return Turns(count, model, served, effort, None)


def agent(*stretches, **changes):
    plain = Observation(host="host", id="worker", log="", native=True, role="role", ending=Ending.FINISHED)
    return structs.replace(plain, turns=stretches or (turns(),), **changes)


def test_a_mismatch_names_each_field_and_its_first_turn():
    worker = agent(turns(2), turns(1, effort="low"), turns(4, model="model-2", effort="low"), role="other")
    proof = judge(Family(worker), PIN)
    assert [(reason.field, reason.turn) for reason in proof.reasons] == [("role", 1), ("effort", 3), ("model", 4)]
    assert proof.reasons[1].message == "effort: pinned high, ran low from turn 3"
    assert proof.reasons[1].cause
    assert turn_strip(proof, worker, 10) == [True, True, False, False, False, False, False]


def test_a_short_strip_never_hides_a_bad_turn():
    worker = agent(turns(500), turns(1, effort="low"), turns(499))
    assert turn_strip(judge(Family(worker), PIN), worker, 10).count(False) == 1


@pytest.mark.parametrize(
    ("served", "status"),
    [
        ("model-1", "proven"),
        ("model-1-20270102", "proven"),
        ("model-1-2027-01-02", "proven"),
        ("model-1@20270102", "proven"),
        ("model-1-mini", "mismatch"),
        ("model-1-5", "mismatch"),
        ("model-1-5-20270102", "mismatch"),
        ("model-1-99999999", "mismatch"),
        ("Model-1", "mismatch"),
        ("vendor/model-1", "mismatch"),
    ],
)
def test_a_server_may_add_only_a_date(served, status):
    proof = judge(Family(agent(turns(served=served))), PIN)
    assert (proof.status, proof.evidence) == (status, "server-reported")


def test_the_request_must_be_exact_even_for_an_accepted_name():
    assert judge(Family(agent(turns(served="alias"))), PIN, accepted_names=["alias"]).status == "proven"
    for asked in ("alias", "model-1-20270102"):
        assert (
            judge(Family(agent(turns(model=asked, served=asked))), PIN, accepted_names=["alias"]).status == "mismatch"
        )


def test_evidence_is_as_weak_as_its_weakest_turn():
    assert judge(Family(agent(turns(served="model-1"), turns())), PIN).evidence == "host-recorded"


@pytest.mark.parametrize(
    ("family", "status"),
    [
        (Family(agent(), (agent(role=None),)), "proven"),
        (Family(agent(), (agent(ending=Ending.ABORTED),)), "proven"),
        (Family(agent(), (agent(turns(model="cheap")),)), "mismatch"),
        (Family(agent(), (agent(ending=Ending.OPEN),)), "incomplete"),
        (Family(agent(), (agent(damage="row 3"),)), "unobservable"),
        (Family(agent(), missing_logs=1), "unobservable"),
        (Family(agent(ending=Ending.OPEN), missing_logs=1), "incomplete"),
    ],
)
def test_agents_that_it_handed_work_to(family, status):
    assert judge(family, PIN).status == status


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"forked": True}, "fresh"),
        ({"follow_ups": 1}, "fresh"),
        ({"writes": ("a.py",)}, "writes"),
        ({"report": "do not ship"}, "verdict"),
    ],
)
def test_what_voids_a_review(changes, field):
    worker = agent(**{"report": "VERDICT: ship", **changes})
    proof = judge(Family(worker), PIN, review=True)
    assert (proof.status, proof.verdict, proof.reasons[0].field) == ("mismatch", None, field)
    assert judge(Family(worker), PIN).status == "proven"


def test_a_reviewer_cannot_have_another_agent_write_for_it():
    family = Family(agent(report="VERDICT: ship"), (agent(writes=("a.py",)),))
    assert judge(family, PIN, review=True).status == "mismatch"


names = st.sampled_from(["model-1", "model-2"])
stretches = st.builds(turns, st.integers(1, 3), names, st.none() | names, st.sampled_from(["high", "low", None]))


@given(st.lists(stretches, max_size=2), st.sampled_from(Ending), st.sampled_from(["role", None]), st.booleans())
def test_proven_means_finished_undamaged_and_right_on_every_turn(ran, ending, role, damaged):
    worker = structs.replace(agent(ending=ending, role=role, damage="x" if damaged else None), turns=tuple(ran))
    faithful = all((t.model, t.served or "model-1", t.effort) == ("model-1", "model-1", "high") for t in ran)
    expected = bool(ran) and faithful and ending is Ending.FINISHED and role == "role" and not damaged
    assert (judge(Family(worker), PIN).status == "proven") == expected
    assert judge(Family(worker), Pin()).status not in ("proven", "mismatch")
