"""Plays the story on the real hosts and writes it as steps that the demo replays into an empty home."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from tests.rig import Delegate, make_home
from tests.rig.hosts.base import write_file
from tests.rig.recording.logs import find_logs
from tests.rig.recording.scrub import relocate, scrub
from tests.rig.recording.story import FILES, ROLES, SCENES, SOL
from tests.rig.runner import REPOSITORY

STORY = REPOSITORY / "orrery_engine" / "demo" / "story.jsonl"
LOG_FOLDERS = (".codex/sessions", ".claude/projects")
WITHOUT_EVIDENCE = {"world_state", "attachment", "api-request-shape", "api-request-blob"}


def record_story():
    """Returns the workers' requests."""
    steps, wire = [], []
    with tempfile.TemporaryDirectory() as root:
        home, workspace = make_home(Path(root), FILES)
        for driver, pin in ROLES:
            path = driver(home, workspace).add_role(pin.role, pin.model, pin.effort)
            steps.append(step(0, str(path.relative_to(home)), path.read_text(), append=False))
        for number, scene in enumerate(SCENES, 1):
            host = scene.host(home, workspace)
            script = {
                "parent": [Delegate(scene.pin.role, title=scene.title, prompt=scene.prompt)],
                "worker": scene.steps,
            }
            flags = ("-s", "read-only") if scene.pin == SOL else host.allow_writes
            wire += host.run(script, *flags).requests_of("worker")
            steps += steps_of(number, host)
            for folder in LOG_FOLDERS:
                shutil.rmtree(home / folder, ignore_errors=True)
    write_file(STORY, as_one_chat("".join(compact(each) for each in steps)))
    return wire


def as_one_chat(story):
    """Each scene needs a Codex of its own, for its sandbox; the story tells them as one conversation."""
    first, *others = dict.fromkeys(re.findall(r'parent_thread_id\\":\\"([0-9a-f-]+)', story))
    return re.sub("|".join(others), first, story)


def steps_of(scene, host):
    opening, rows, closing = [], [], []
    for path in find_logs(host)[1]:
        name, text = relocate(str(path.relative_to(host.home)), host), scrub(path.read_text(), host)
        if name.endswith(".meta.json"):
            running = {key: value for key, value in json.loads(text).items() if key != "finished"}
            opening.append(step(scene, name, compact(running), append=False))
            closing.append(step(scene, name, text, append=False))
        else:
            log = [json.loads(line) for line in text.split("\n") if line]
            rows += [step(scene, name, compact(row), append=True) for row in log if is_evidence(row)]
    return opening + rows + closing


def is_evidence(row):
    return row["type"] not in WITHOUT_EVIDENCE and row.get("payload", {}).get("role") != "developer"


def step(scene, path, text, append):
    return {"scene": scene, "path": path, "text": text, "append": append}


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
