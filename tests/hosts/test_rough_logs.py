"""Logs as they are really found."""

import json
import os
import random
import sys
import tracemalloc

import pytest

from orrery_engine.hosts import HOSTS, jsonl
from tests.support import CASES, append, replace_in, rows_of, write_rows

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

each_host = pytest.mark.parametrize("host", HOSTS)


def insert(log, line, at=None):
    """By default in the middle of the worker's own rows."""
    lines = log.read_bytes().splitlines(keepends=True)
    lines.insert(len(lines) // 2 if at is None else at, line + b"\n")
    log.write_bytes(b"".join(lines))


def both_ways(home, worker):
    """The status by `prove` and by the index, which must agree."""
    status = home.prove(worker).status
    assert home.statuses() == {worker.id: status}
    return status


@each_host
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\n" + text.replace(b"\n", b"\n\n"),
        lambda text: text.rstrip(b"\n"),
        lambda text: b"".join(
            json.dumps(json.loads(line), sort_keys=True).encode() + b"\n" for line in text.splitlines()
        ),
    ],
    ids=["crlf", "bom", "blank-lines", "no-last-newline", "other-key-order"],
)
def test_a_log_saved_another_way_reads_the_same(home, host, save):
    worker = home.add(f"{host}/faithful", pinned=True)
    before = home.prove(worker)
    worker.log.write_bytes(save(worker.log.read_bytes()))
    assert home.prove(worker) == before
    assert both_ways(home, worker) == "proven"


@each_host
@pytest.mark.parametrize(
    "row",
    [
        b'{"type":"from_the_future","payload":[1],"message":"hi","data":7,"content":{},"timestamp":5}',
        b'{"type":"note","text":"cut inside an emoji \\ud83d"}',
        b'{"type":"note","text":"latin-1 \xe9"}',
        b'{"type":"note","text":"' + b"x" * 12_000_000 + b'"}',
        json.dumps({"type": "note", "text": '{"type":"turn_context","payload":{"model":"decoy"}}'}).encode(),
    ],
    ids=["unknown-type", "lone-surrogate", "not-utf8", "12-MB", "decoy"],
)
def test_an_odd_row_that_holds_no_turn_changes_nothing(home, host, row):
    worker = home.add(f"{host}/faithful", pinned=True)
    insert(worker.log, row)
    assert both_ways(home, worker) == "proven"
    assert home.listing().problems == []


@each_host
@pytest.mark.parametrize("row", [b'{"type":"assist', b"\0" * 50, b"[1]", b'{"a":' + b"[" * 100_000], ids=range(4))
def test_a_damaged_row_is_unobservable_and_listed(home, host, row):
    worker = home.add(f"{host}/faithful", pinned=True)
    insert(worker.log, row)
    assert both_ways(home, worker) == "unobservable"
    assert [problem.path for problem in home.listing().problems] == [str(worker.log)]


@each_host
def test_damage_does_not_hide_a_mismatch(home, host):
    worker = home.add(f"{host}/model-substituted", pinned=True)
    insert(worker.log, b"{broken")
    assert both_ways(home, worker) == "mismatch"


@pytest.mark.parametrize("host", ["codex", "claude-code", "gemini"])
def test_a_half_written_last_line_only_waits(home, host):
    worker = home.add(f"{host}/faithful", pinned=True)
    append(worker.log, '{"type":"no')
    assert both_ways(home, worker) == "incomplete"
    assert home.listing().problems == []
    append(worker.log, 'te"}\n')
    assert both_ways(home, worker) == "proven"


def test_a_turn_in_a_shape_that_is_not_understood_never_passes(home):
    worker = home.add("codex/faithful", pinned=True)
    replace_in(worker.log, '"type":"turn_context"', '"type":"turn_settings"')
    assert both_ways(home, worker) == "unobservable"


def test_a_row_past_the_limit_is_refused(home, monkeypatch):
    monkeypatch.setattr(jsonl, "LONGEST_ROW_BYTES", 1 << 20)
    worker = home.add("codex/faithful")
    insert(worker.log, b'{"text":"' + b"x" * (2 << 20) + b'"}')
    assert "longer than 1 MiB" in home.prove(worker).reasons[0].message


def test_memory_does_not_grow_with_the_log(home):
    worker = home.add("claude-code/faithful")
    rows = rows_of(worker.log)
    answer = next(row for row in rows if row["type"] == "assistant")
    more = [{**answer, "message": {**answer["message"], "id": f"more{n}"}} for n in range(20_000)]
    write_rows(worker.log, rows[: rows.index(answer)] + more + rows[rows.index(answer) :])
    tracemalloc.start()
    proof = home.prove(worker)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (proof.status, proof.observed.turn_count) == ("proven", 20_004)
    assert peak < worker.log.stat().st_size / 5


def compress(log):
    twin = log.with_name(log.name + ".zst")
    twin.write_bytes(zstd.compress(log.read_bytes()))
    return twin


def test_compressed_and_archived_logs_are_read_and_a_twin_counts_once(home):
    worker = home.add("codex/faithful", pinned=True)
    twin = compress(worker.log)
    assert both_ways(home, worker) == "proven"
    archive = home.path / ".codex/archived_sessions"
    archive.mkdir()
    twin.rename(archive / twin.name)
    assert both_ways(home, worker) == "proven"
    worker.log.unlink()
    assert both_ways(home, worker) == "proven"


def test_a_compressed_log_that_is_cut_short_never_passes(home):
    worker = home.add("codex/faithful")
    twin = compress(worker.log)
    twin.write_bytes(twin.read_bytes()[:-9])
    worker.log.unlink()
    assert home.prove(worker).status == "unobservable"
    assert [problem.path for problem in home.listing().problems] == [str(twin)]


def test_two_different_logs_for_one_id_are_unobservable(home):
    worker = home.add("codex/faithful", pinned=True)
    rival = worker.log.with_name(worker.log.name.replace("rollout-", "rollout-0"))
    rival.write_text(worker.log.read_text().replace("gpt-5.6-terra", "gpt-5.6-luna"))
    assert both_ways(home, worker) == "unobservable"


def test_linked_folders_are_followed_once(home):
    worker = home.add("claude-code/faithful", pinned=True)
    project = worker.log.parents[2]
    project.rename(home.path / "kept-elsewhere")
    project.symlink_to(home.path / "kept-elsewhere")
    project.with_name("again").symlink_to(home.path / "kept-elsewhere")
    project.with_name("loop").symlink_to(project.parent)
    project.with_name("dangling").symlink_to("nowhere")
    assert both_ways(home, worker) == "proven"


def test_files_that_cannot_be_read_are_listed_and_hide_nothing(home):
    worker = home.add("codex/faithful", pinned=True)
    folder = worker.log.parent
    os.mkfifo(folder / "rollout-pipe.jsonl")
    (folder / "rollout-folder.jsonl").mkdir()
    (folder / "rollout-loop.jsonl").symlink_to("rollout-loop.jsonl")
    (folder / "rollout-noise.jsonl").write_bytes(random.Random(1).randbytes(5000))
    (folder / "rollout-empty.jsonl").touch()
    for _ in range(2):
        assert both_ways(home, worker) == "proven"
        names = [problem.path.rpartition("rollout-")[2] for problem in home.listing().problems]
        assert names == ["folder.jsonl", "loop.jsonl", "noise.jsonl", "pipe.jsonl"]


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.endswith(("-substituted", "fallback", "headless-resumed"))]
)
def test_no_damage_to_one_row_turns_a_mismatch_into_proven(home, case):
    worker = home.add(case)
    lines, rng = worker.log.read_bytes().splitlines(keepends=True), random.Random(case)
    for number, line in enumerate(lines):
        cut = rng.randrange(len(line) - 1)
        for damaged in (b"", line[:cut], line[:cut] + b"\n", line[:cut] + b"Q" + line[cut + 1 :]):
            worker.log.write_bytes(b"".join([*lines[:number], damaged, *lines[number + 1 :]]))
            assert home.prove(worker).status != "proven", (number, damaged)


@each_host
def test_a_log_that_a_crash_filled_with_zeros_is_listed(home, host):
    worker = home.add(f"{host}/faithful")
    worker.log.write_bytes(bytes(4096))
    assert home.prove(worker).status == "unobservable"
    assert [problem.path for problem in home.listing().problems] == [str(worker.log)]
