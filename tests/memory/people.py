"""Someone with a home folder and a real repository."""

import json
import os
import shutil
import subprocess

from msgspec import structs

from orrery_engine.memory import notes, projects
from tests.support import Home


class Person(Home):
    def __init__(self, path):
        super().__init__(path.resolve())
        shutil.rmtree(self.workspace / ".git")
        self.context = structs.replace(self.context, env={"PATH": os.environ["PATH"]})

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=one", "-c", "user.email=one@example.invalid", *map(str, arguments)]
        subprocess.run(
            command, cwd=cwd or self.workspace, env=self.context.child_env(), check=True, capture_output=True
        )

    def commit(self, message="First", cwd=None):
        self.git("init", cwd=cwd)
        self.git("commit", "--allow-empty", "-m", message, cwd=cwd)

    def remember(self, text, where=None, **options):
        return notes.write(self.context, where or self.workspace, text, **options)

    def load(self, where=None):
        return notes.load(self.context, where or self.workspace)

    def read(self):
        return notes.read(self.context, self.load())

    def texts(self, where=None):
        return sorted(entry.text for entry in self.load(where).current)

    @property
    def folder(self):
        return projects.find(self.context, self.workspace).folder

    def ask(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode
        assert "Unexpected" not in done.stderr
        return done.stderr
