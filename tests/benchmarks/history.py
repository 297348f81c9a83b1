"""Builds homes with long histories out of the recorded fixtures."""

import json
import math
import os
import random
import re
import uuid
from functools import partial
from pathlib import Path

from tests.rig import Codex
from tests.support import DRIVERS

FIXTURES = Path(__file__).parents[1] / "fixtures"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Tool output has quotes, escapes and other scripts, and now and then looks like a log row.
OUTPUT = [
    'raise ValueError(f"line {number}: expected \\"sku\\", got {token!r}")\n',
    "tests/test_orders.py::test_second_page PASSED                          [ 73%]\n",
    "\t# Σύνολο παραγγελίας — déjà vu, see D:\\work\\orders\n",
    "-    const page = await api.get(`/orders?cursor=${cursor}`, { retry: false });\n",
    "    return [order for order in orders if order.total >= minimum and not order.void]\n",
] * 40 + ['{"type":"turn_context","payload":{"model":"not-a-row"}}\n']


def build_history(
    home, conversations=1000, megabytes=1000, seed=1, hosts=("codex", "claude-code"), projects=12, rows=7.8
):
    """Each conversation is a chat and one worker. Writes truth.json, with each worker's right status.

    `rows` is the logarithm of a tool output's usual length.
    """
    rng = random.Random(seed)
    text = "".join(rng.choices(OUTPUT, k=max(60_000, int(math.exp(rows)))))
    weights = [rng.lognormvariate(0, 1.2) for _ in range(conversations)]
    truth = []
    for number, weight in enumerate(weights):
        host = hosts[number % len(hosts)]
        fixture = FIXTURES / host / ("model-substituted" if number % 25 == 24 else "faithful")
        size = weight / sum(weights) * megabytes * 1e6 / 2 if conversations > 2 else megabytes * 1e6 / 4
        case = json.loads((fixture / "case.json").read_text())
        padding = partial(_write_padded, size=size, rng=rng, text=text, usual=rows) if megabytes else None
        # On Gemini CLI only another pin is substituted, and that needs a role of its own.
        role = "orrery-high" if (host, fixture.name) == ("gemini", "model-substituted") else case["role"]
        names = {r"(?<=dev[/-])shop|(?<=tmp/)shop": f"project{number % projects}", case["role"]: role}
        worker = _copy(fixture, case["id"], home, names, rng, padding)
        _copy(FIXTURES / host / "headless", "", home, names, rng, padding)
        os.utime(DRIVERS[host](home, home).add_role(role, case["model"], case["effort"]), (1, 1))
        truth.append({"host": host, "id": worker, "status": case["expect"]["status"]})
    (home / "truth.json").write_text(json.dumps(truth))


def build_crowd(home, workers):
    """Very many workers with very short logs."""
    os.utime(Codex(home, home).add_role("orrery_high", "gpt-6-astra", "xhigh"), (1, 1))
    for number in range(workers):
        day = f"2026-{number % 12 + 1:02}-{number // 12 % 28 + 1:02}"
        write_worker(home, f"job_{number}", f"{day}T{number // 336 % 24:02}:{number // 8064 % 60:02}:00Z", number)
    (home / "truth.json").write_text("[]")


def write_worker(home, title, timestamp, number=0):
    thread = str(uuid.uuid5(uuid.NAMESPACE_OID, title))
    meta = {"id": thread, "parent_thread_id": "chat", "agent_role": "orrery_high", "agent_path": f"/root/{title}"}
    rows = [
        ("session_meta", {**meta, "cwd": f"/home/dev/project{number % 200}"}),
        ("event_msg", {"type": "task_started"}),
        ("turn_context", {"model": "gpt-6-astra", "effort": "low" if number % 25 == 24 else "xhigh"}),
        ("token_usage_record", {"usage": {"input_tokens": 9000, "output_tokens": 400}}),
        ("event_msg", {"type": "task_complete", "last_agent_message": "Done."}),
    ]
    path = home / ".codex/sessions" / timestamp[:10].replace("-", "/") / f"rollout-{timestamp[:10]}-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(_line({"timestamp": timestamp, "type": kind, "payload": body}) for kind, body in rows))
    return path


def _copy(fixture, worker, home, names, rng, padding):
    renamed = {worker: f"a{rng.getrandbits(64):016x}"} if worker and not UUID.match(worker) else {}

    def fresh(original):
        original = UUID.sub(lambda old: renamed.setdefault(old[0], str(uuid.UUID(int=rng.getrandbits(128)))), original)
        original = original.replace(worker, renamed.get(worker, worker))
        # Gemini CLI names a chat's log after the start of its id.
        original = re.sub(r"(?<=-)[0-9a-f]{8}(?=\.jsonl)", lambda old: start_of(old[0]), original)
        for pattern, name in names.items():
            original = re.sub(pattern, name, original)
        return original

    def start_of(old_start):
        return next((new[:8] for old, new in renamed.items() if old.startswith(old_start)), old_start)

    for source in sorted(path for path in (fixture / "home").rglob("*") if path.is_file()):
        content = fresh(source.read_text())  # First, since the name may hold only a part of an id.
        target = home / fresh(str(source.relative_to(fixture / "home")))
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".jsonl" and padding:
            padding(target, list(map(json.loads, content.splitlines())))
        else:
            target.write_text(content)
    return renamed.get(worker)


def _write_padded(target, rows, size, rng, text, usual):
    """Adds tool rounds before the last answer until the log has its size."""
    is_codex = "payload" in rows[0]
    last = max(n for n, row in enumerate(rows) if row["type"] in ("assistant", "token_usage_record"))
    with target.open("w", encoding="utf-8") as log:
        size -= log.write("".join(map(_line, rows[:last])))
        while size > 0:
            start, name = rng.randrange(len(text) // 2), f"{rng.getrandbits(64):016x}"
            output = text[start : start + int(rng.lognormvariate(usual, 1.3))]
            size -= log.write(
                "".join(map(_line, (_codex_round if is_codex else _claude_round)(rows, last, name, output)))
            )
        log.write("".join(map(_line, rows[last:])))


def _codex_round(rows, last, name, output):
    usage = rows[last]
    count = next(row for row in rows if row["payload"].get("type") == "token_count")
    call = {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": "text(await tools.view('a.py'))"}
    result = {"type": "custom_tool_call_output", "call_id": name, "output": [{"type": "input_text", "text": output}]}
    items = [{**usage, "type": "response_item", "payload": payload} for payload in (call, result)]
    return [items[0], {**usage, "payload": {**usage["payload"], "response_id": name}}, items[1], count]


def _claude_round(rows, last, name, output):
    answer = rows[last]
    user = next(row for row in rows if row["type"] == "user")
    call = {"type": "tool_use", "id": name, "name": "Read", "input": {"file_path": "a.py"}}
    message = {**answer["message"], "id": name, "content": [call], "stop_reason": "tool_use"}
    result = {"role": "user", "content": [{"tool_use_id": name, "type": "tool_result", "content": output}]}
    return [{**answer, "requestId": name, "uuid": name, "message": message}, {**user, "message": result}]


def _line(row):
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n"
