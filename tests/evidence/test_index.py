import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from orrery_engine.evidence.index import scan
from orrery_engine.evidence.index.store import index_path
from orrery_engine.evidence.prove import prove
from orrery_engine.hosts import jsonl
from tests.benchmarks.history import build_history
from tests.support import CASES, append, replace_in, rows_of, write


@pytest.fixture
def bytes_read(monkeypatch):
    counted, chunks = [], jsonl._chunks

    def counting(log):
        for chunk in chunks(log):
            counted.append(len(chunk))
            yield chunk

    monkeypatch.setattr(jsonl, "_chunks", counting)
    monkeypatch.setattr(scan, "WORTH_RESUMING_BYTES", 0)
    return counted


@pytest.mark.parametrize("case", [case for case in CASES if "headless" not in case])
def test_the_index_agrees_with_a_fresh_proof(home, case):
    worker = home.add(case, pinned=True)
    lane = next(lane for lane in home.listing().lanes if lane.id == worker.id)
    proof = prove(home.context, worker.id)
    assert (lane.status, lane.verdict, lane.evidence) == (proof.status, proof.verdict, proof.evidence)


@pytest.mark.parametrize("case", [case for case in CASES if "headless" in case])
def test_a_chat_is_no_lane(home, case):
    home.add(case)
    assert (home.listing().lanes, home.listing().problems) == ([], [])


def test_only_new_bytes_are_read(home, bytes_read):
    worker = home.add("codex/faithful", pinned=True)
    *start, end = worker.log.read_text().splitlines(keepends=True)
    worker.log.write_text("".join(start))
    assert home.statuses() == {worker.id: "incomplete"}
    bytes_read.clear()
    append(worker.log, end)
    assert home.statuses() == home.statuses() == {worker.id: "proven"}
    assert sum(bytes_read) == len(end)


@pytest.mark.usefixtures("bytes_read")
@pytest.mark.parametrize("model", ["gpt-5.6-other", "gpt-1", "gpt-5.6-with-a-longer-name"])
def test_a_log_rewritten_in_place_is_read_again(home, model):
    worker = home.add("codex/faithful", pinned=True)
    assert home.statuses() == {worker.id: "proven"}
    before = worker.log.stat()
    replace_in(worker.log, "gpt-5.6-terra", model)
    os.utime(worker.log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert home.statuses() == {worker.id: "mismatch"}


def test_a_log_that_shrinks_and_then_vanishes(home):
    worker = home.add("codex/faithful", pinned=True)
    assert home.statuses() == {worker.id: "proven"}
    os.truncate(worker.log, worker.log.stat().st_size // 2)
    assert home.statuses() == {worker.id: "incomplete"}
    worker.log.unlink()
    assert home.statuses() == {}


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_worker_is_judged_again_when_its_helpers_log_changes(home, host):
    worker = home.add(f"{host}/grandchild-same-model", pinned=True)
    helper = home.prove(worker).handed_to[0]
    files = [path for path in worker.log.parent.iterdir() if helper.id in path.name]
    assert home.statuses()[worker.id] == "proven"
    replace_in(next(path for path in files if path.suffix == ".jsonl"), worker.pin.model, "cheap-1")
    assert home.statuses()[worker.id] == "mismatch"
    for path in files:
        path.unlink()
    assert home.statuses() == {worker.id: "unobservable"}
    assert home.prove(worker).status == "unobservable"


def test_a_damaged_index_is_rebuilt(home):
    worker = home.add("codex/faithful", pinned=True)
    home.listing()
    index_path(home.context).write_bytes(b"damage" * 5000)
    assert home.statuses() == {worker.id: "proven"}
    assert index_path(home.context).read_bytes().startswith(b"SQLite")


def test_lanes_are_listed_even_where_no_index_can_be_stored(home):
    worker = home.add("codex/faithful", pinned=True)
    write(home.context.state, "a file where the folder should be")
    assert home.statuses() == {worker.id: "proven"}


def test_the_index_keeps_no_conversation_text_but_the_report(home, bytes_read):
    workers = [home.add(f"{host}/faithful") for host in ("codex", "claude-code", "github-copilot", "gemini")]
    home.listing()
    stored = b"".join(path.read_bytes() for path in index_path(home.context).parent.iterdir())
    for worker in workers:
        assert home.prove(worker).observed.report.encode() in stored
    prompt = rows_of(workers[1].log)[0]["message"]["content"]
    assert all(prompt in worker.log.read_text() for worker in workers)
    assert prompt.encode() not in stored


def test_filters(home):
    terra, sol = home.add("codex/faithful", pinned=True), home.add("claude-code/advisor-wrote", pinned=True)
    first, second = sorted(home.listing().lanes, key=lambda lane: lane.started)
    for wanted, expected in [
        ({"hosts": ("codex",)}, {terra.id}),
        ({"roles": ("Sol",)}, {sol.id}),
        ({"roles": ("orrery_routine", "x' OR 1=1 --")}, {terra.id}),
        ({"statuses": ("mismatch",)}, {sol.id}),
        ({"since": first.started + timedelta(microseconds=1)}, {second.id}),
        ({"until": second.started}, {first.id}),
        ({"search": "CART.PY wrote"}, {sol.id}),
        ({"search": "%"}, set()),
        ({"workspace": str(home.path)}, {terra.id, sol.id}),
        ({"workspace": str(home.workspace)[:-1]}, set()),
    ]:
        wanted["statuses"] = tuple(map(type(first.status), wanted.get("statuses", ())))
        assert set(home.statuses(**wanted)) == expected, wanted


def test_the_workspace_is_the_logged_folder_not_the_folders_name(home):
    worker = home.add("claude-code/faithful")
    replace_in(worker.log, str(home.workspace), f"{home.path}/a-b")
    assert home.statuses(workspace=f"{home.path}/a/b") == home.statuses(workspace=str(home.workspace)) == {}
    assert list(home.statuses(workspace=f"{home.path}/a-b")) == [worker.id]


def test_several_processes_build_one_index_at_once(home):
    build_history(home.path, conversations=60, megabytes=60)
    truth = {worker["id"]: worker["status"] for worker in json.loads((home.path / "truth.json").read_text())}
    with ThreadPoolExecutor(6) as pool:
        for done in pool.map(lambda _: home.run("lanes", "--all", "--json"), range(6)):
            assert done.stderr == ""
            assert {lane["id"]: lane["status"] for lane in json.loads(done.stdout)} == truth
