"""What each reader makes of logs that the real hosts wrote."""

import json

import pytest
from msgspec import msgpack, structs

from orrery_engine.core.observation import Tokens
from orrery_engine.evidence.prove import prove
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.jsonl import Bookmark, read_log
from tests.support import CASES, append, replace_in, rows_of, write_rows


@pytest.mark.parametrize("case", CASES)
def test_each_recording_gets_its_answer(home, case):
    worker = home.add(case)
    proof = home.prove(worker)
    assert {field: getattr(proof, field) for field in worker.expect} == worker.expect


@pytest.mark.parametrize("case", CASES)
def test_resuming_at_any_point_gives_what_one_reading_gives(home, case):
    worker = home.add(case)
    path, content = str(worker.log), worker.log.read_bytes()
    reader_type = HOSTS[worker.host].reader(path)
    whole, resumed, bookmark = reader_type(), reader_type(), Bookmark()
    read_log(path, whole, Bookmark())
    for end in [*range(0, len(content), 701), len(content)]:
        worker.log.write_bytes(content[:end])
        resumed = msgpack.decode(msgpack.encode(resumed), type=reader_type)
        read_log(path, resumed, bookmark)
    assert bookmark.problem is None
    assert resumed.facts(path, bookmark.torn) == whole.facts(path, False)


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_yields_the_same_kind_of_observation(home, host):
    worker = home.add(f"{host}/faithful")
    seen = home.prove(worker).observed
    assert (seen.role, seen.workspace, seen.native) == (worker.pin.role, str(home.workspace), True)
    assert seen.parent
    assert [target.rpartition("/")[2] for target in seen.writes] == ["cart.py"]
    assert sum(seen.tool_calls.values()) == 3 + (host == "gemini")  # Gemini ends with a call too.
    assert seen.tokens == Tokens(input=4000, output=200)
    assert seen.started < seen.updated
    assert seen.report


@pytest.mark.parametrize("case", [case for case in CASES if "refused" in case])
def test_a_refused_write_is_shown_and_voids_nothing(home, case):
    proof = home.prove(home.add(case))
    assert [target.rpartition("/")[2] for target in proof.observed.refused_writes] == ["cart.py", "x.txt"]
    assert (proof.observed.writes, proof.verdict) == ((), "ship")


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_fork_is_not_charged_with_its_parents_turns(home, host):
    worker = home.add(f"{host}/advisor-forked")
    seen = home.prove(worker).observed
    assert (seen.forked, seen.turn_count, seen.tokens.input) == (True, 1, 1000)


def test_a_codex_fork_without_ordinals_is_cut_by_its_turn_ids(home):
    worker = home.add("codex/advisor-forked")
    before = home.prove(worker).observed
    write_rows(worker.log, [{**row, "ordinal": None} for row in rows_of(worker.log)])
    assert home.prove(worker).observed == before


def test_codex_without_usage_records_is_counted_by_its_running_total(home):
    worker = home.add("codex/faithful")
    write_rows(worker.log, [row for row in rows_of(worker.log) if row["type"] != "token_usage_record"])
    assert home.prove(worker).observed.tokens == Tokens(input=4000, output=200)


def test_claudes_error_row_is_no_model(home):
    proof = home.prove(home.add("claude-code/failed-404"))
    assert (proof.observed.turns, proof.observed.ending) == ((), "failed")
    assert "no-such-model" in proof.observed.error


def test_claude_is_not_finished_until_its_host_says_so(home):
    worker = home.add("claude-code/faithful")
    replace_in(worker.log.with_suffix(".meta.json"), ',"finished":true', "")
    assert home.prove(worker).status == "incomplete"


def test_gemini_names_the_role_of_a_worker_that_has_not_ended(home):
    assert home.prove(home.add("gemini/killed")).observed.role == "orrery-routine"


def test_gemini_cannot_prove_an_effort(home):
    worker = home.add("gemini/faithful")
    proof = prove(home.context, worker.id, structs.replace(worker.pin, effort="high"))
    assert (proof.status, proof.reasons[0].field) == ("unobservable", "effort")


def test_a_later_damaged_row_of_copilots_chat_leaves_a_finished_worker_proven(home):
    worker = home.add("github-copilot/faithful")
    append(worker.log, '{"type":"assistant.mess\n{"type":"assistant.tu')
    assert home.prove(worker).status == "proven"


@pytest.mark.parametrize(
    ("host", "variable", "folder"),
    [
        ("codex", "CODEX_HOME", ".codex"),
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude"),
        ("github-copilot", "COPILOT_HOME", ".copilot"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
    ],
)
def test_a_hosts_home_variable_moves_its_logs_and_roles(home, host, variable, folder):
    worker = home.add(f"{host}/faithful", pinned=True)
    moved = home.path / "elsewhere"
    moved.mkdir()
    (home.path / folder).rename(moved / folder)
    chosen = moved if host == "gemini" else moved / folder
    assert home.run("prove", worker.id, **{variable: str(chosen)}).returncode == 0
    assert [lane["id"] for lane in json.loads(home.run("lanes", "--json", **{variable: str(chosen)}).stdout)] == [
        worker.id
    ]
    assert home.statuses() == {}


@pytest.mark.parametrize(
    "payload",
    [
        {"type": "agent_message", "author": "/root"},
        {"type": "item_completed", "item": {"type": "UserMessage"}},
    ],
)
def test_a_message_in_the_middle_of_a_codex_review_voids_it(home, payload):
    worker = home.add("codex/advisor-ship")
    *rows, end = rows_of(worker.log)
    kind = "event_msg" if "item" in payload else "response_item"
    write_rows(worker.log, [*rows, {"type": kind, "payload": payload}, end])
    assert home.prove(worker).reasons[0].field == "fresh"


def test_a_codex_helper_is_found_even_if_its_parents_log_does_not_name_it(home):
    worker = home.add("codex/grandchild-other-model")
    replace_in(worker.log, "SubAgentActivity", "RenamedInALaterVersion")
    assert home.prove(worker).status == "mismatch"


def test_a_claude_worker_that_a_skill_started_ends_with_its_transcript(home):
    worker = home.add("claude-code/faithful")
    write_rows(worker.log.with_suffix(".meta.json"), [{"agentType": worker.pin.role}])
    assert home.prove(worker).status == "proven"
