"""What every host driver offers."""

import importlib.util
import json
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from tests.rig.formats import Request
from tests.rig.home import bare_environment
from tests.rig.runner import REPOSITORY, run_isolated
from tests.rig.steps import Delegate, marker

DUMMY_KEY = "dummy-key"
ROLE_DESCRIPTION = "A role under test."
ROLE_BODY = "Do what the task says."


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str
    wire: list[Request]

    def requests_of(self, actor):
        return [request for request in self.wire if request.actor == actor]

    @property
    def events(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line.startswith("{")]


class Host(ABC):
    """A real host whose settings and logs are in their default places under `home`."""

    client: str
    default_model: str
    allow_writes: tuple[str, ...]  # flags that let every agent edit files and run commands unasked

    def __init__(self, home, workspace, model=None):
        """`model` is the parent's."""
        self.home, self.workspace = Path(home), Path(workspace)
        self.model = model or self.default_model
        self._guests = {}

    @classmethod
    @abstractmethod
    def program(cls):
        """The test copy of the host, or None if it is not installed."""

    @abstractmethod
    def add_role(self, name, model, effort=None, scope="user", **extra):
        """Writes a role file, with `extra` as further keys, and returns its path."""

    @abstractmethod
    def arguments(self, prompt, flags):
        """The command line of a headless session that prints JSON lines."""

    @abstractmethod
    def variables(self):
        """What points the host at the model server and keeps it from calling home."""

    @abstractmethod
    def translate(self, step, actor):
        """The model answers that carry out `step` on this host."""

    def settle(self):
        """Points the host's own settings at the model server, and gives the files that hold its address."""
        return []

    def invite(self, guest, *actors):
        """Lets Orrery launch `guest` from within this host's runs, to play these actors."""
        link = self.home / "bin" / Path(guest.program()).name
        link.parent.mkdir(exist_ok=True)
        if not link.exists():
            link.symlink_to(guest.program())
        self._guests |= dict.fromkeys(actors, guest)

    def run(self, script, *flags, prompt="Start.", env=None, timeout=90):
        return self.run_command(script, [self.program(), *self.arguments(prompt, flags)], env=env, timeout=timeout)

    def run_command(self, script, command, env=None, timeout=90):
        """Runs any program in the host's environment, with the model server up."""
        if self.program() is None:
            raise FileNotFoundError(f"The test copy of {self.client} is not installed.")
        code, stdout, stderr, wire = run_isolated(
            command=[str(word) for word in command],
            environment=self._environment() | (env or {}),
            workspace=self.workspace,
            script={actor: self._guests.get(actor, self)._answers(steps, actor) for actor, steps in script.items()},
            settings=[path for guest in set(self._guests.values()) for path in guest.settle()],
            routes=routes_of(script),
            timeout=timeout,
        )
        if code is None:
            raise TimeoutError(f"{self.client} ran for over {timeout} s.\n{stdout[-2000:]}\n{stderr[-2000:]}")
        return Result(code, stdout, stderr, wire)

    def _environment(self):
        scratch = self.home / "tmp"
        scratch.mkdir(exist_ok=True)
        environment = bare_environment(self.home) | {"TMPDIR": str(scratch)}
        for host in (*self._guests.values(), self):
            environment |= host.variables()
        return environment | ({"PATH": f"{self.home}/bin:{environment['PATH']}"} if self._guests else {})

    def _answers(self, steps, actor):
        answers = []
        for step in steps:
            first, *rest = self.translate(step, actor)
            answers += [replace(first, served_as=step.served_as, delay=step.delay, tokens=step.tokens), *rest]
        return answers


def routes_of(script):
    delegations = [step for steps in script.values() for step in steps if isinstance(step, Delegate)]
    return {marker(actor): actor for actor in script} | {step.task: step.actor for step in delegations}


def given(**values):
    return {key: value for key, value in values.items() if value is not None}


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_markdown_role(path, **keys):
    front_matter = yaml.safe_dump(given(**{"description": ROLE_DESCRIPTION, **keys}), sort_keys=False)
    return write_file(path, f"---\n{front_matter}---\n{ROLE_BODY}\n")


def patch_that_adds(path, text):
    lines = "".join(f"+{line}\n" for line in text.splitlines())
    return f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"


def program_in_wheel(package, relative_path):
    spec = importlib.util.find_spec(package)
    return spec and Path(spec.origin).parent / relative_path


def program_from_npm(name):
    path = REPOSITORY / "tests" / "real_hosts" / "node_modules" / ".bin" / name
    return path if path.exists() and shutil.which("node") else None


def path_with_node():
    return f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"
