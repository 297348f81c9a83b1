"""The approvals that a run needs when a model drives it."""

from pathlib import Path

from orrery_engine.core.context import Context
from orrery_engine.hosts.launcher import Rights
from orrery_engine.runs import confinement
from orrery_engine.runs.records import Run
from orrery_engine.runs.spec import Lane
from orrery_engine.setup import store
from orrery_engine.setup.approvals import Kind, Right, to_launch

NO_USUAL_CHECK = "No usual test command was found here, so a run's first check will wait for your approval."
_USUAL_CHECKS = {  # Commands, by the files that suggest them.
    ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "*.py", "*/*.py"): (
        *("pytest", "python -m pytest", "python3 -m pytest", "python -m unittest", "python3 -m unittest"),
    ),
    ("uv.lock",): ("uv run pytest",),
    ("package.json",): ("npm test",),
    ("pnpm-lock.yaml",): ("pnpm test",),
    ("yarn.lock",): ("yarn test",),
    ("Cargo.toml",): ("cargo test",),
    ("go.mod",): ("go test",),
    ("Makefile",): ("make test",),
}


def to_check(context: Context, command: str, *, prefix: bool = False, wide: bool = False) -> Right:
    """Where nothing can confine it, an approval to run it confined must not do."""
    return Right(Kind.CHECK, command, prefix, wide or not confinement.is_available(context))


def for_checks(context: Context, run: Run) -> list[Right]:
    return [to_check(context, command) for command in run.spec.verification]


def for_run(context: Context, run: Run) -> list[Right]:
    launches = [to_launch(Rights.WRITING, run.worker.account)] * run.worker.launch
    launches += [to_launch(Rights.READ_ONLY, run.advisor.account)] * (run.advisor.launch and run.lane is not Lane.LUNA)
    return launches + for_checks(context, run)


def usual(context: Context, workspace: Path) -> list[Right]:
    """With these, an ordinary run asks nothing."""
    roles = (
        each for profile in store.profiles(context, store.Wanted(workspace)) for each in profile.roles.by_lane().items()
    )
    launches = [
        to_launch(Rights.READ_ONLY if lane == "advisor" else Rights.WRITING, role.account)
        for lane, role in roles
        if role.launch
    ]
    found = (commands for signs, commands in _USUAL_CHECKS.items() if any(any(workspace.glob(sign)) for sign in signs))
    checks = [to_check(context, command, prefix=True) for commands in found for command in commands]
    return list(dict.fromkeys([*(launches or [to_launch(Rights.READ_ONLY)]), *checks]))
