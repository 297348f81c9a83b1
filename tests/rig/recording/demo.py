"""Plays the story on the real hosts and the real engine, and writes it as steps that the demo replays."""

import json
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from orrery_engine.core.ledger import read_ledger
from orrery_engine.core.pins import Scope
from orrery_engine.demo import LEDGER
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.jobs import control
from orrery_engine.runs import accepting, implementing, opening, packets, reviewing, rights, store, verifying
from orrery_engine.runs.spec import Spec, checked
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker
from orrery_engine.setup.store import Wanted
from tests.rig import Codex, Delegate, Say, make_home
from tests.rig.home import bare_environment
from tests.rig.hosts.base import write_file
from tests.rig.recording.logs import find_logs
from tests.rig.recording.scrub import relocate, scrub
from tests.rig.recording.story import COUNCIL, FILES, ROLES, SCENES, SOL, TESTS, TOPICS
from tests.rig.runner import REPOSITORY
from tests.setup.helpers import flags
from tests.support import BIN, Home

STORY = REPOSITORY / "orrery_engine" / "demo" / "story.jsonl"
WITHOUT_EVIDENCE = {"world_state", "attachment", "api-request-shape", "api-request-blob"}


def record_story():
    """Returns the workers' requests."""
    wire = []
    with tempfile.TemporaryDirectory() as root:
        stage = Stage(Path(root))
        steps = stage.roles()
        for number, scene in enumerate(SCENES, 1):
            if scene.title.startswith("consult"):
                stage.convene()
            marker = stage.begin(scene)
            steps += stage.news(number)
            host = scene.host(stage.home.path, stage.home.workspace)
            task = Delegate(scene.pin.role, title=scene.title, prompt=f"{marker}\n{scene.prompt}")
            with earlier_logs_aside(stage.home.path):
                rights_of_the_chat = ("-s", "read-only") if scene.pin == SOL else host.allow_writes
                wire += host.run({"parent": [task], "worker": scene.steps}, *rights_of_the_chat).requests_of("worker")
                steps += steps_of(number, host)
            for _ in stage.gates(scene):
                steps += stage.news(number)
        ends = [run.state for run in store.latest(stage.home.context, None, 9)]
        assert ends == ["stopped", "accepted", "accepted"], ends
    write_file(STORY, as_one_chat("".join(compact(each) for each in steps)))
    return wire


class Stage:
    """The chat's part: it opens each run, and takes it through the gates."""

    def __init__(self, root):
        self.home = Home(make_home(root, FILES)[0])
        self.home.context.env.update(bare_environment(self.home.path))
        self._host = Codex(self.home.path, self.home.workspace)
        self._runs, self._told = {}, {}

    def roles(self):
        for client in {driver.client for driver, _ in ROLES}:
            assert self.home.run("install", *flags(client, "user"), "--advisor-native", "--yes").returncode == 0
        names = [(driver.client, pin.role.replace("_", "-")) for driver, pin in ROLES]
        paths = [ADAPTERS[client].role_place(self.home.context, Scope.USER, None, name).path for client, name in names]
        return [step(0, str(path.relative_to(self.home.path)), path.read_text(), append=False) for path in paths]

    def convene(self):
        for driver, model in COUNCIL:
            self._host.invite(driver(self.home.path, self.home.workspace), model)
        members = [f"--member={driver.client}={model},high" for driver, model in COUNCIL]
        script = {model: list(map(Say, answers)) for (_, model), answers in COUNCIL.items()}
        command = [BIN / "orrery", "magi", TOPICS, "--rounds", "2", *members]
        done = self._host.run_command(script, command, env={"ORRERY_HOME": str(self.home.context.state)})
        assert done.code == 0, done.stderr

    def begin(self, scene):
        """Gives the line by which the scene's agent is known to serve its run."""
        context, task = self.home.context, scene.task
        if task not in self._runs:
            spec = Spec(task.objective, list(task.files), task.interfaces, task.constraints, [TESTS])
            wanted = Wanted(self.home.workspace, scene.host.client)
            run = opening.prepare(context, wanted, checked(task.lane, task.reason, spec))
            approvals.grant(context, run.workspace, rights.for_checks(context, run))
            self._runs[task] = opening.open_run(context, Asker.MODEL, run).id
        return packets.marker(store.load(context, self._runs[task]), self._kind(scene))

    def gates(self, scene):
        """Yields after each."""
        context, run_id = self.home.context, self._runs[scene.task]
        if kind := self._kind(scene):
            yield reviewing.review(context, Asker.MODEL, run_id, kind)
            if store.load(context, run_id).state == "accept":
                yield accepting.accept(context, run_id)
        elif (run := implementing.prove(context, run_id)).is_open:
            yield run
            yield control.wait(context, verifying.verify(context, Asker.MODEL, run_id), 60)
        else:
            yield run

    def news(self, scene):
        """What the dashboard reads of the runs and the council, as far as it has changed."""
        context, now = self.home.context, {}
        for path in sorted([*context.state.glob("logs/r*"), *context.state.glob("runs/*/diffs/*.patch")]):
            now[str(path.relative_to(self.home.path)), ""] = path.read_text()
        for table, only in (("errands", ""), ("jobs", "WHERE job LIKE '%preside%'"), ("runs", "")):
            for row in read_ledger(context, f"SELECT * FROM {table} {only}"):
                now[LEDGER + table, row[0]] = compact(row)
        changed = [(key, text) for key, text in now.items() if self._told.get(key) != text]
        self._told = now
        return [step(scene, path, relocate(text, self._host), append=False) for (path, _), text in changed]

    def _kind(self, scene):
        return None if scene.pin != SOL else "consult" if scene.title.startswith("consult") else "final"


@contextmanager
def earlier_logs_aside(home):
    folders = [home / ".codex/sessions", home / ".claude/projects"]
    aside = {folder: folder.rename(f"{folder}-aside") for folder in folders if folder.exists()}
    yield
    for folder, earlier in aside.items():
        shutil.copytree(earlier, folder, dirs_exist_ok=True)
        shutil.rmtree(earlier)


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
