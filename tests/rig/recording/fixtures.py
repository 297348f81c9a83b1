"""Plays one case on its real host and writes the fixture."""

import functools
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.rig import ClaudeCode, make_home
from tests.rig.home import bare_environment
from tests.rig.hosts.base import given, write_file
from tests.rig.recording.logs import find_logs
from tests.rig.recording.scrub import relocate, scrub
from tests.rig.runner import REPOSITORY

FIXTURES = REPOSITORY / "tests" / "fixtures"


def record_case(case):
    """Returns the requests of the agents under proof."""
    with tempfile.TemporaryDirectory() as root:
        host = case.host(*make_home(Path(root)), model=case.parent_model)
        host.add_role(case.pin.role, **{"model": case.pin.model, "effort": case.pin.effort, **case.role_keys})
        actors = {"parent"} if case.top_level else {"worker", "helper"}
        wire = []
        for session in case.sessions:
            flags = host.allow_writes if session.flags is None else session.flags
            result = host.run(session.script, *flags, env=session.env)
            wire += [request for request in result.wire if request.actor in actors]
        check_against_facts(case, wire, workspace_changed(host))
        agent, paths = find_logs(host, case.top_level)
        folder = FIXTURES / host.client / case.name
        shutil.rmtree(folder, ignore_errors=True)
        for path in paths:
            clean = scrub if path.name.endswith((".jsonl", ".meta.json")) else relocate
            write_file(
                folder / "home" / relocate(str(path.relative_to(host.home)), host), clean(path.read_text(), host)
            )
    write_file(folder / "case.json", json.dumps(describe(case, agent), indent=2) + "\n")
    return wire


def check_against_facts(case, wire, changed):
    """Refuses to record a case in which the host did not do what the case says."""
    model = case.pin.model.removesuffix("[1m]")
    on_pin = all(
        request.model == model
        and re.fullmatch(rf"{re.escape(model)}(-\d{{8}})?", request.served_as or model)
        and case.pin.effort in (None, request.effort)
        for request in wire
    )
    seen = [(request.actor, request.model, request.effort, request.status) for request in wire]
    # A review's mismatch comes from its conduct alone, so that each case has one cause.
    if not wire or on_pin != (case.review or case.status != "mismatch"):
        raise AssertionError(f"The wire does not fit the case: {seen}")
    if changed != case.writes:
        raise AssertionError(f"The workspace {'changed' if changed else 'did not change'}: {seen}")


def workspace_changed(host):
    command = ["git", "status", "--porcelain"]
    return bool(subprocess.check_output(command, cwd=host.workspace, env=bare_environment(host.home), timeout=30))


def describe(case, agent):
    evidence = "server-reported" if case.host is ClaudeCode else "host-recorded"
    return {
        "host": case.host.client,
        "host_version": version_of(case.host),
        "why": case.why,
        "id": agent,
        "role": None if case.top_level else case.pin.role,
        "model": case.pin.model,
        "effort": case.pin.effort,
        "review": case.review,
        "expect": given(
            status=case.status, evidence=evidence if case.status == "proven" else None, verdict=case.verdict
        ),
    }


@functools.cache
def version_of(driver):
    with tempfile.TemporaryDirectory() as root:
        result = driver(*make_home(Path(root))).run_command({}, [driver.program(), "--version"])
    return re.search(r"\d+\.\d+\.\d+", result.stdout)[0]
