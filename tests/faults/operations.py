"""Each operation that writes, with what must hold once it has been cut short and done again."""

import json
import subprocess

from click.testing import CliRunner
from msgspec import structs

from orrery_engine.accounts.choosing import within
from orrery_engine.cli.group import orrery
from orrery_engine.hosts import HOSTS
from orrery_engine.jobs import control
from orrery_engine.memory import settings, syncthing, teams
from orrery_engine.memory.addresses import checked_device
from orrery_engine.runs import progress, store, verifying
from orrery_engine.runs.receipt import receipt_of
from orrery_engine.setup import approvals
from orrery_engine.setup.profile import Asker
from tests.runs.shop import GOOD, SHIP
from tests.support import write

DRAFT = "Hours of uncommitted work.\n"


def command(parent, *arguments):
    result = CliRunner().invoke(orrery, list(map(str, arguments)), env=parent.context.child_env())
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return result.stdout


class Operation:
    """`do` is interrupted and then done again, after which `holds` must be true."""

    def __init__(self, parent):
        self.parent = parent
        write(parent.workspace / "NOTES.md", DRAFT)
        self.prepare()

    def prepare(self):
        pass

    def work(self):
        self.parent.open()
        self.parent.agent("routine", {"total.py": GOOD, "NOTES.md": "Sums.\n"})


class Open(Operation):
    def do(self):
        self.parent.open()

    def holds(self):
        [run] = store.latest(self.parent.context, None, 9)
        self.parent.id = run.id
        return self.parent.work().state == "scope"


class Prove(Operation):
    prepare = Operation.work

    def do(self):
        self.parent.prove()

    def holds(self):
        return self.parent.run.state == "scope"


class Verify(Operation):
    """Its job is cut short too."""

    def prepare(self):
        self.work()
        self.parent.prove()

    def do(self):
        context = self.parent.context
        assert control.wait(context, verifying.verify(context, Asker.PERSON, self.parent.id), 60)

    def holds(self):
        return (self.parent.run.state, self.parent.run.round) == ("review", 1)


class Claim(Operation):
    def prepare(self):
        self.work()
        write(self.parent.workspace / "cart.py", DRAFT)
        self.parent.prove()
        self.parent.verify()

    def do(self):
        command(self.parent, "runs", self.parent.id, "--claim", "--yes")

    def holds(self):
        return self.parent.run.claimed == {"cart.py"}


class Review(Operation):
    def prepare(self):
        self.work()
        self.parent.prove()
        self.parent.verify()
        self.parent.agent("advisor", says=SHIP)

    def do(self):
        self.parent.hear()

    def holds(self):
        return self.parent.run.state == "accept"


class Accept(Review):
    def prepare(self):
        super().prepare()
        self.parent.hear()

    def do(self):
        self.parent.accept()

    def holds(self):
        return len(receipt_of(self.parent.run).files) == 2 and "all covered" in command(self.parent, "gate")


class Stop(Prove):
    def do(self):
        progress.stop(self.parent.context, self.parent.id, "No.")

    def holds(self):
        command(self.parent, "runs", self.parent.id, "--revert", "--yes")
        return (self.parent.workspace / "NOTES.md").read_text() == DRAFT


class Revert(Operation):
    def prepare(self):
        self.work()
        progress.stop(self.parent.context, self.parent.id, "No.")

    def do(self):
        command(self.parent, "runs", self.parent.id, "--revert", "--yes")

    def holds(self):
        kept = {path.read_text() for path in self.parent.context.state.glob("runs/*/reverted*/*")}
        names = {path.name for path in self.parent.workspace.iterdir()}
        original = {".git", "NOTES.md", "README.md", "cart.py", "test_total.py"}
        return (kept, names, (self.parent.workspace / "NOTES.md").read_text()) == ({GOOD, "Sums.\n"}, original, DRAFT)


class Waive(Operation):
    def do(self):
        command(self.parent, "gate", "--waive", "Mine.")

    def holds(self):
        return "1 by a waiver" in command(self.parent, "gate")


class Grant(Operation):
    def do(self):
        command(self.parent, "approvals", "grant", "--check", "a", "--check", "b", "--yes")

    def holds(self):
        return command(self.parent, "approvals", "list").count("approved") == 2


class Revoke(Operation):
    def prepare(self):
        Grant.do(self)
        self.ids = [each.id for each in approvals.approvals(self.parent.context)]

    def do(self):
        command(self.parent, "approvals", "revoke", *self.ids)

    def holds(self):
        return approvals.approvals(self.parent.context) == []


class AcceptName(Operation):
    def prepare(self):
        self.worker = self.parent.home.add("claude-code/served-other-model")

    def do(self):
        command(self.parent, "names", "accept", self.worker.id, "--model", self.worker.pin.model)

    def holds(self):
        return self.parent.home.prove(self.worker).status == "proven"


class Remember(Operation):
    def prepare(self):
        command(self.parent, "memory", "write", "The first note.")

    def do(self):
        command(self.parent, "memory", "write", "The second note.")

    def holds(self):
        return all(f"The {which} note." in command(self.parent, "memory", "read") for which in ("first", "second"))


class Forget(Remember):
    def prepare(self):
        super().prepare()
        super().do()

    def do(self):
        command(self.parent, "memory", "forget", "second", "--yes")

    def holds(self):
        read = command(self.parent, "memory", "read")
        return ("The first note." in read, "The second note." in read) == (True, False)


class Consolidate(Operation):
    def prepare(self):
        Remember.prepare(self)
        self.token = json.loads(command(self.parent, "memory", "read", "--json"))["token"]

    def do(self):
        command(self.parent, "memory", "write", "--supersedes", self.token, "In short.")

    def holds(self):
        read, kept = command(self.parent, "memory", "read"), command(self.parent, "memory", "export", "--superseded")
        return ("In short." in read, "The first note." in read, "The first note." in kept) == (True, False, True)


class MoveMemory(Remember):
    def prepare(self):
        super().prepare()
        super().do()

    def do(self):
        command(self.parent, "memory", "storage", self.parent.home.path / "vault")


class CreateTeam(Operation):
    """It has Syncthing make keys, which opens no port."""

    def do(self):
        command(self.parent, "sync", "team", "create")

    def holds(self):
        context = self.parent.context
        said = subprocess.run(
            syncthing.command(context, "generate"), env=syncthing.environment(context), capture_output=True, text=True
        )
        saved = settings.load(context)
        return len(saved.teams) == 1 and checked_device(saved.device) in said.stdout + said.stderr


class JoinTeam(Remember):
    def prepare(self):
        super().prepare()
        super().do()
        inviter = structs.replace(self.parent.context, state=self.parent.home.path / "inviter")
        teams.create(inviter, self.parent.workspace, None)
        self.invitation, self.device = teams.invite(inviter, self.parent.workspace, []), settings.load(inviter).device

    def do(self):
        command(self.parent, "sync", "team", "join", self.invitation)

    def members(self):
        return [list(team.members) for _, team in settings.load(self.parent.context).teams]

    def holds(self):
        return super().holds() and self.members() == [[self.device]]


class RemoveMember(JoinTeam):
    def prepare(self):
        super().prepare()
        super().do()

    def do(self):
        command(self.parent, "sync", "team", "remove", self.device)

    def holds(self):
        return Remember.holds(self) and self.members() == [[]]


class LeaveTeam(RemoveMember):
    def do(self):
        command(self.parent, "sync", "team", "leave")

    def holds(self):
        return Remember.holds(self) and self.members() == []


class AddAccount(Operation):
    def prepare(self):
        write(self.parent.home.path / ".codex/config.toml", 'model = "mine"\n')

    def do(self):
        command(self.parent, "account", "add", "work", "--client", "codex", "--no-login")

    def folder(self, **choice):
        return HOSTS["codex"].home(within(self.parent.context, "codex", **choice))

    def holds(self):
        folder = self.folder(account="work")
        return list(folder.parent.iterdir()) == [folder] and "mine" in (folder / "config.toml").read_text()


class RemoveAccount(AddAccount):
    def prepare(self):
        super().prepare()
        super().do()
        write(self.folder(account="work") / "auth.json", "A login.")
        self.chat = write(self.parent.home.path / ".codex/sessions/chat.jsonl", DRAFT)

    def do(self):
        command(self.parent, "account", "remove", "work", "--yes")

    def holds(self):
        logins = list(self.parent.context.state.rglob("auth.json"))
        return (logins, "work" in command(self.parent, "account", "list"), self.chat.read_text()) == ([], False, DRAFT)


class DeleteSandbox(AddAccount):
    def prepare(self):
        command(self.parent, "sandbox", "create", "one", "--tool", "codex", "--sessions", "isolated")
        write(self.folder(sandbox="one") / "sessions/private.jsonl", "Isolated.")
        self.login = write(self.parent.home.path / ".codex/auth.json", DRAFT)

    def do(self):
        command(self.parent, "sandbox", "delete", "one", "--yes")

    def holds(self):
        left = [*self.parent.context.isolated_folders(), *json.loads(command(self.parent, "sandbox", "list", "--json"))]
        return (left, self.login.read_text()) == ([], DRAFT)


class CreateSandbox(Operation):
    def do(self):
        command(self.parent, "sandbox", "create", "one")

    def holds(self):
        command(self.parent, "sandbox", "set-env", "one", "NAME", "value")
        return "NAME" in json.dumps(json.loads(command(self.parent, "sandbox", "info", "one", "--json")))


class RenameSandbox(CreateSandbox):
    def prepare(self):
        command(self.parent, "sandbox", "create", "old")

    def do(self):
        command(self.parent, "sandbox", "rename", "old", "one")


class SetVariable(Operation):
    def prepare(self):
        command(self.parent, "sandbox", "create", "one")
        command(self.parent, "sandbox", "set-env", "one", "FIRST", "1")

    def do(self):
        command(self.parent, "sandbox", "set-env", "one", "SECOND", "2")

    def holds(self):
        return within(self.parent.context, sandbox="one").env.items() >= {("FIRST", "1"), ("SECOND", "2")}
