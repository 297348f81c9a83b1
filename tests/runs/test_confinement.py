import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts import HOSTS
from orrery_engine.hosts.adapters import PROJECT_CONFIGURATION
from orrery_engine.runs.confinement import bubblewrap, confined, describe, is_available, seatbelt
from orrery_engine.runs.confinement.view import view_of
from tests.support import BIN, write

PATH = f"{BIN}:{os.environ['PATH']}"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path=PATH), reason=f"{program} is not installed")


class Project:
    def __init__(self, home):
        self.home = home
        self.path = home / "my shop"
        self.context = replace(Context.inside(home), env={"PATH": PATH})
        write(self.path / "cart.py", "")
        self.outside("git init -q && git add . && git -c user.name=A -c user.email=a@b.invalid commit -qm first")

    def set(self, **variables):
        self.context = replace(self.context, env=self.context.env | {k: str(v) for k, v in variables.items()})

    def outside(self, command):
        subprocess.run(command, shell=True, check=True, cwd=self.path, env=self.context.child_env(), timeout=60)

    def run(self, command, read_only=()):
        with confined(self.context, self.path, command, read_only) as (argv, env):
            done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=60)
        assert "bwrap:" not in done.stderr
        return done

    def output(self, command, read_only=()):
        done = self.run(command, read_only)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.path.rglob("*")}


@pytest.fixture
def project(tmp_path):
    if obstacle := bubblewrap.obstacle():
        pytest.skip(obstacle)
    return Project(tmp_path.resolve() / "dev")


@pytest.fixture
def elsewhere():
    """A folder that is not hidden for its place alone, as everything under /tmp is."""
    places = [place for place in ("/var/lib", "/opt", "/srv") if os.access(place, os.W_OK)]
    if not places:
        pytest.skip("no writable folder outside the hidden ones")
    with tempfile.TemporaryDirectory(dir=places[0], prefix="orrery-test-") as name:
        yield Path(name)


def test_only_the_workspace_and_its_own_cache_keep_what_is_written(project):
    project.output('echo a > made; echo b > "$XDG_CACHE_HOME/kept"; echo c > ~/lost; echo d > "$TMPDIR/lost"')
    assert (project.path / "made").read_text() == "a\n"
    assert not (project.home / "lost").exists()
    assert project.output('cat "$XDG_CACHE_HOME/kept"; test ! -e "$TMPDIR/lost"') == "b"
    project.path = write(project.home / "other/file", "").parent
    assert project.output("find ~ -name kept") == ""


def test_other_folders_are_read_only(project, elsewhere):
    write(elsewhere / "file", "seen")
    assert project.output(f"cat {elsewhere}/file; ! touch {elsewhere}/new") == "seen"


@pytest.mark.parametrize("present", [False, True])
def test_git_and_host_configuration_cannot_be_written_or_moved(project, present):
    extra = [project.path / "tools/hooks", project.path / "vendor/lib/.git"]
    names = [*PROJECT_CONFIGURATION, "tools/hooks", "vendor/lib/.git"]
    for name in names if present else ():
        write(project.path / (name if name.endswith(".json") else f"{name}/file"), "mine")
    before = project.files()
    attempts = [f"echo x > {n}; mkdir -p {n}; echo x > {n}/file; mv {n} moved; rm -rf {n}" for n in (".git", *names)]
    # Between mounts `mv` makes a copy, which is allowed.
    project.run("; ".join(["mv .github a; mv tools b; mv vendor c", *attempts, "rm -rf moved"]), extra)
    assert project.files() == before


def test_the_neighbours_of_protected_paths_stay_writable(project):
    project.output("mkdir -p .github/workflows && touch .github/workflows/ci.yml")
    assert os.listdir(project.path / ".github") == ["workflows"]


def test_git_status_is_clean_with_an_uninitialised_submodule(project):
    project.outside("mkdir lib && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib")
    assert project.output("git status --porcelain; ! mkdir lib/.git", [project.path / "lib/.git"]) == "A  lib"


def test_placeholders_left_by_a_crash_go_with_the_next_command(project):
    before = project.files()
    crashed = confined(project.context, project.path, "true")
    crashed.__enter__()
    assert project.files() != before
    project.output("true")
    assert project.files() == before


def test_linked_configuration_is_protected_and_a_replaced_link_is_put_back(project):
    target = write(project.path / "shared/mcp.json", "mine")
    (project.path / ".mcp.json").symlink_to("shared/mcp.json")
    project.output("! echo x > .mcp.json && ! mv shared moved")
    with pytest.raises(OrreryError, match="replaced a protected link"):
        project.run("rm .mcp.json; echo x > .mcp.json")
    assert (project.path / ".mcp.json").resolve() == target
    assert target.read_text() == "mine"


def test_a_worktree_under_the_state_folder_reads_its_history_and_no_state(project):
    ledger = write(project.context.state / "ledger", "private")
    project.outside(f"git worktree add -q {project.context.state}/worktrees/one")
    project.path = project.context.state / "worktrees/one"
    assert project.output("touch new; git status --porcelain; git log --format=%s") == "?? new\nfirst"
    project.output(f"! git add new && ! rm .git && ! echo x > .git && ! cat {ledger}")


def test_secrets_are_neither_inherited_nor_readable(project):
    for name in (".ssh/id", ".cargo/credentials.toml", ".codex/bin/auth.json", ".local/share/keyrings/a", "notes"):
        write(project.home / name, "hunter2")
    write(project.home / ".cargo/registry/crate", "hunter2")
    folders = [project.home / name for name in ("", ".cargo/bin", ".codex/bin", ".local/bin")]
    project.set(API_KEY="hunter2", PATH=":".join(map(str, [*folders, PATH])))
    found = project.output("env | grep hunter2; grep -rls hunter2 ~ /proc/[0-9]*/environ; true")
    assert found == str(project.home / ".cargo/registry/crate")


@pytest.mark.parametrize("variable", [*(host.home_variable for host in HOSTS.values()), "GNUPGHOME"])
def test_moved_homes_are_hidden(project, elsewhere, variable):
    key = write(elsewhere / ".gemini/key", "hunter2")
    assert project.output(f"cat {key}") == "hunter2"
    project.set(**{variable: elsewhere})
    project.output(f"! cat {key}")


def test_links_in_the_workspace_reveal_nothing(project):
    diary = write(project.home / "papers/bin/python", "private")
    (project.path / ".venv/bin").mkdir(parents=True)
    (project.path / ".venv/bin/python").symlink_to(diary)
    (project.path / "bin").symlink_to(diary.parent)
    write(project.path / ".venv/bin/bwrap", "#!/bin/sh\nexit 9").chmod(0o755)
    project.set(PATH=f"{project.path}/.venv/bin:{project.path}/bin:{PATH}")
    project.output(f"! cat {diary}")


def test_a_tool_that_is_linked_from_the_home_folder_runs(project):
    write(project.home / "apps/v1/lib/word", "hello")
    write(project.home / "apps/v1/bin/greet", "#!/bin/sh\ncat ~/apps/v1/lib/word").chmod(0o755)
    (project.home / "apps/current").symlink_to("v1")
    (project.home / ".local/bin").mkdir(parents=True)
    (project.home / ".local/bin/greet").symlink_to(project.home / "apps/current/bin/greet")
    project.set(PATH=f"{project.home}/.local/bin:{PATH}")
    assert project.output("greet && ! touch ~/.local/bin/new") == "hello"


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_a_server_outside_cannot_be_reached(project, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(project.path / "s"))
        server.listen()
        write(project.path / "call.py", f"import socket; socket.socket({family:d}).connect({server.getsockname()!r})")
        project.outside("python3 call.py")
        assert "ConnectionRefusedError" in project.run("python3 call.py").stderr


@pytest.mark.parametrize("killed", [False, True])
def test_the_whole_process_tree_ends_with_the_command(project, killed):
    with (
        confined(project.context, project.path, "setsid sh -c 'echo up; sleep 60' & read line") as (argv, env),
        subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        assert process.stdout.readline() == b"up\n"
        tree = psutil.Process(process.pid).children(recursive=True)
        assert len(tree) >= 3
        process.kill() if killed else process.stdin.close()
        started = time.monotonic()
        process.stdout.read()  # Ends when no process holds the pipe.
        assert time.monotonic() - started < 10


def test_a_killed_command_cannot_write_where_a_placeholder_was(project):
    loop = "import os\nprint(flush=True)\nwhile 1:\n try: os.makedirs('.vscode/x')\n except OSError: pass"
    write(project.path / "insist.py", loop)
    for _ in range(15):
        with confined(project.context, project.path, "python3 -S insist.py") as (argv, env):
            process = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE)
            assert process.stdout.readline() == b"\n"
            process.kill()
            process.wait()
        process.communicate()
        assert not (project.path / ".vscode").exists()


def test_unittest_with_a_loopback_port_and_a_temporary_repository(project):
    test = """
import socket, subprocess, tempfile, unittest
class Test(unittest.TestCase):
    def test_port(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(("localhost", server.getsockname()[1])).close()
    def test_git(self):
        subprocess.run("git init && git commit --allow-empty -m a", shell=True, check=True, cwd=tempfile.mkdtemp())
"""
    write(project.path / "test_it.py", test)
    assert "Ran 2 tests" in project.output("python3 -m unittest 2>&1")


@needs("uv")
def test_a_uv_project_with_an_editable_src_layout(project):
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    write(project.path / "pyproject.toml", f'[project]\nname = "shop"\nversion = "1"\n{build}')
    write(project.path / "src/shop/__init__.py", "TOTAL = 3")
    write(project.path / "test_shop.py", "import shop\ndef test_total(): assert shop.TOTAL == 3")
    project.outside(f"uv sync -q --offline --python {os.path.realpath(sys.executable)}")
    packages = next(project.path.glob(".venv/lib/*/site-packages"))
    ours = Path(pytest.__file__).parents[1]
    for pattern in ("pytest", "_pytest", "pluggy*", "iniconfig", "packaging", "pygments"):
        for package in ours.glob(pattern):
            shutil.copytree(package, packages / package.name)
    shutil.copy(ours / "py.py", packages)
    assert "1 passed" in project.output("uv run python -m pytest")


@needs("npm")
def test_an_npm_project(project):
    write(project.path / "package.json", json.dumps({"scripts": {"test": "tester"}}))
    program = write(project.path / "node_modules/tester/cli.js", "#!/usr/bin/env node\nconsole.log(6 * 7)")
    program.chmod(0o755)
    (project.path / "node_modules/.bin").mkdir()
    (project.path / "node_modules/.bin/tester").symlink_to("../tester/cli.js")
    assert project.output("npm test").endswith("42")


def test_the_home_folder_is_no_workspace(project):
    project.path = project.home
    with pytest.raises(OrreryError, match="home folder"):
        project.run("true")


def test_without_confinement_the_reason_is_given_and_nothing_runs(project, monkeypatch):
    assert is_available(project.context)
    assert "a loopback of its own" in describe(project.context)
    monkeypatch.setattr(bubblewrap, "_program", lambda: ["/bin/sh", "-c", "echo no namespaces >&2; exit 1"])
    monkeypatch.setattr(bubblewrap, "obstacle", bubblewrap.obstacle.__wrapped__)
    assert not is_available(project.context)
    assert "no confinement here (bubblewrap fails: no namespaces)" in describe(project.context)
    with pytest.raises(OrreryError, match="--wide"):
        project.run("true")


def test_seatbelt_gets_paths_as_parameters_and_protects_after_it_allows(tmp_path):
    context = Context.inside(tmp_path.resolve())
    workspace = context.home / '") (allow default) ("'
    with seatbelt.wrapper(view_of(context, workspace, (), context.state / "a", context.state / "b"), tmp_path) as found:
        argv, _ = found
    profile = argv[2]
    assert "allow default" not in profile
    for name, path in (word[2:].split("=", 1) for word in argv if word.startswith("-D")):
        profile = profile.replace(f'(param "{name}")', path)
    hidden = profile.index(f"(deny file-read* file-write* (subpath {context.home}))")
    allowed = profile.index(f"(allow file-read* file-write* (subpath {workspace}))")
    assert hidden < allowed < profile.index(f"(deny file-write* (subpath {workspace}/.git))")
    assert allowed < profile.index(f"(deny file-write* (literal {workspace}/.github))")
