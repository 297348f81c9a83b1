"""Drives the engine as a parent would. Its workers are short Codex logs; tests/real_hosts has the real ones."""

import os
import uuid
from datetime import UTC, datetime

from msgspec import structs

from orrery_engine.core.pins import ReadOnly, Scope
from orrery_engine.jobs import control
from orrery_engine.runs import accepting, implementing, opening, reviewing, store, verifying
from orrery_engine.runs.packets import task_name
from orrery_engine.runs.spec import Spec, checked
from orrery_engine.setup.installing import plan_install
from orrery_engine.setup.profile import Asker
from tests.runs.shop import GOOD, SHIP, SPEC
from tests.setup.helpers import apply, here, profile, suggested
from tests.support import write, write_rows

PINS = suggested("codex")


class Parent:
    def __init__(self, home, minimum=ReadOnly.PROMPT_ONLY, launch_sol=False):
        self.home, self.workspace = home, home.workspace
        chosen = profile(home, "codex", Scope.USER)
        roles = structs.replace(chosen.roles, advisor=structs.replace(chosen.roles.advisor, launch=launch_sol))
        chosen = structs.replace(chosen, roles=roles, minimum_readonly=minimum)
        apply(home, plan_install, chosen, home.workspace, Asker.PERSON)

    @property
    def context(self):
        return self.home.context

    @property
    def run(self):
        return store.load(self.context, self.id)

    def open(self, lane="routine", asker=Asker.PERSON, **changes):
        request = checked(lane, "One function.", Spec(**SPEC | {"verification": ["true"]} | changes))
        self.id = opening.open_run(self.context, asker, opening.prepare(self.context, here(self.home), request)).id
        return self.id

    def agent(
        self, lane, files=None, *, says="Done.", title=None, kind="final", sandbox="workspace-write", shell=False, **pin
    ):
        """`files` are written, or with None deleted, and the log says so."""
        thread, pin = str(uuid.uuid4()), PINS[lane] | pin
        title = title or task_name(self.run, kind if lane == "advisor" else None)
        meta = {"id": thread, "parent_thread_id": "chat", "agent_role": f"orrery_{lane}", "cwd": str(self.workspace)}
        started = self.context.now().isoformat()
        rows = [
            ("session_meta", meta | {"agent_path": f"/root/{title}"}),
            ("event_msg", {"type": "task_started"}),
            ("turn_context", pin | {"sandbox_policy": {"type": sandbox}}),
            ("token_usage_record", {"usage": {"input_tokens": 9000, "output_tokens": 400}}),
        ]
        for name, text in (files or {}).items():
            (self.workspace / name).unlink() if text is None else write(self.workspace / name, text)
            if text is not None:
                os.utime(self.workspace / name, (self.context.now().timestamp(),) * 2)
            item = {"type": "FileChange", "changes": {str(self.workspace / name): {}}}
            rows.append(("event_msg", {"type": "item_completed", "item": item}))
        if shell:
            shell()
            rows.append(("response_item", {"type": "function_call", "name": "exec_command"}))
            rows.append(
                ("event_msg", {"type": "item_completed", "item": {"type": "CommandExecution", "command": "make"}})
            )
        rows.append(("event_msg", {"type": "task_complete", "last_agent_message": says}))
        log = (
            self.home.path / f".codex/sessions/2027/01/02/rollout-{datetime.now(UTC):%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
        )
        times = [started] + [self.context.now().isoformat()] * (len(rows) - 1)
        write_rows(
            log, [{"timestamp": at, "type": row[0], "payload": row[1]} for at, row in zip(times, rows, strict=True)]
        )
        return thread

    def prove(self, worker=None):
        return implementing.prove(self.context, self.id, worker)

    def work(self, files=None, **options):
        self.agent(self.run.lane.value, {"total.py": GOOD} if files is None else files, **options)
        return self.prove()

    def verify(self, asker=Asker.PERSON):
        assert control.wait(self.context, verifying.verify(self.context, asker, self.id), 60)
        job = control.jobs_of(self.context, self.id)[-1]
        assert job.state == "done", job.detail
        return self.run

    def hear(self, kind="final", advisor=None):
        reviewing.review(self.context, Asker.MODEL, self.id, kind, advisor)
        return self.run

    def review(self, says=SHIP, kind="final", **options):
        self.agent("advisor", says=says, kind=kind, **options)
        return self.hear(kind)

    def accept(self):
        return accepting.accept(self.context, self.id)

    def finish(self):
        self.verify()
        self.review()
        return self.accept()
