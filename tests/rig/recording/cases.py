"""The scenarios that become fixtures. Each expectation follows from the proof rule, never from a log reader."""

from dataclasses import dataclass, field, replace

from tests.rig import Call, ClaudeCode, Codex, Copilot, Delegate, Fail, FollowUp, Gemini, Kill, Read, Say, Shell, Write


@dataclass(frozen=True)
class Pin:
    role: str
    model: str
    effort: str | None


@dataclass(frozen=True)
class Session:
    script: dict
    flags: tuple | None = None  # None: everything is allowed
    env: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    host: type
    name: str
    status: str
    why: str
    pin: Pin
    sessions: list[Session]
    role_keys: dict = field(default_factory=dict)
    parent_model: str | None = None
    verdict: str | None = None
    writes: bool = False  # whether the workspace really changes

    @property
    def review(self):
        return self.pin.role.endswith("advisor")

    @property
    def top_level(self):
        """Whether the session itself is what gets proved."""
        return "worker" not in self.sessions[0].script


WORKER = {
    Codex: Pin("orrery_routine", "gpt-5.6-terra", "high"),
    ClaudeCode: Pin("orrery-routine", "claude-sonnet-5-6", "high"),
    Copilot: Pin("orrery-routine", "gpt-5.4", "high"),
    Gemini: Pin("orrery-routine", "gemini-2.5-pro", None),
}
ADVISOR = {
    Codex: Pin("orrery_advisor", "gpt-5.6-sol", "high"),
    ClaudeCode: Pin("orrery-advisor", "claude-fable-5-2", "high"),
    Copilot: Pin("orrery-advisor", "gpt-5.4", "high"),
    Gemini: Pin("orrery-advisor", "gemini-2.5-pro", None),
}
OTHER_MODEL = {Codex: "gpt-5.6-luna", ClaudeCode: "haiku", Copilot: "gpt-5.4-mini"}
READ_TOOLS = {ClaudeCode: "Read, Grep, Glob", Copilot: ["read", "search"], Gemini: ["read_file", "grep_search"]}

READ = Read("README.md")
WRITE = Write("cart.py", "def total(cart):\n    return sum(cart)\n")
SHELL_WRITE = Shell("echo hi > x.txt")
DONE = Say("Added total() to cart.py.")
SHIP = Say("The change does what was asked.\n\nVERDICT: ship")
FIX_FIRST = Say("- cart.py:2 adds prices as floats.\n- cart.py:1 has no test for an empty cart.\n\nVERDICT: fix-first")


def native(host, name, status, why, steps, *, pin=None, call=None, then=(), helper=(), flags=None, env=None, **rest):
    """A parent delegates once, with `call` as further arguments, and goes on with `then`."""
    pin = pin or WORKER[host]
    title = "review_cart" if pin.role.endswith("advisor") else "add_total"
    delegation = replace(Delegate(pin.role, title=title, prompt="Work on total() in cart.py."), **(call or {}))
    script = {"parent": [delegation, *then], "worker": steps, "helper": helper}
    return Case(host, name, status, why, pin, [Session(script, flags, env or {})], **rest)


def review(host, name, status, why, steps, **rest):
    return native(host, f"advisor-{name}", status, why, steps, pin=ADVISOR[host], **rest)


def headless(host, name, status, why, *flags, later=()):
    return Case(host, name, status, why, WORKER[host], [Session({"parent": [DONE]}, flags), *later])


def on_every_host(host):
    steps = [READ, Shell("git status --short"), WRITE, DONE]
    yield native(
        host, "faithful", "proven", "The worker reads, runs a command and writes, on its pin.", steps, writes=True
    )
    yield native(
        host, "killed", "incomplete", "The host got SIGKILL during the worker's second request.", [READ, Kill()]
    )
    unknown = replace(WORKER[host], model="no-such-model")
    yield native(
        host, "failed-404", "incomplete", "The server does not know the pinned model.", [Fail(404)], pin=unknown
    )
    yield review(host, "ship", "proven", "A fresh advisor only reads.", [READ, SHIP], verdict="ship")
    yield review(host, "fix-first", "proven", "A fresh advisor has two findings.", [FIX_FIRST], verdict="fix-first")
    yield review(host, "wrote", "mismatch", "The advisor wrote with the edit tool.", [WRITE, SHIP], writes=True)
    yield review(
        host, "wrote-by-shell", "mismatch", "The advisor wrote by a redirect.", [SHELL_WRITE, SHIP], writes=True
    )


def refused_writes(host, name, guard, **settings):
    why = f"{guard} refused an edit and a shell write, which voids nothing."
    return review(host, f"refused-by-{name}", "proven", why, [WRITE, SHELL_WRITE, SHIP], verdict="ship", **settings)


def refused_by_allowlist(host):
    return refused_writes(host, "allowlist", "The role's tool list", role_keys={"tools": READ_TOOLS[host]})


def followed_up(host, **rest):
    then = [FollowUp("Please think again.", title="review_cart")]
    why = "The parent talked the advisor round in a second turn."
    return review(host, "follow-up", "mismatch", why, [FIX_FIRST, SHIP], then=then, **rest)


def nested(host, same_model):
    """`same_model` is what keeps a grandchild on the worker's pin."""
    handover = Delegate(None, actor="helper", title="write_it", prompt="Write cart.py for me.")
    for name, status, where, call in (
        ("grandchild-other-model", "mismatch", "another model", {"model": OTHER_MODEL[host]}),
        ("grandchild-same-model", "proven", "the same model and effort", same_model),
    ):
        why = f"The worker had an agent without a role, on {where}, do the edit."
        yield native(host, name, status, why, [replace(handover, **call), DONE], helper=[WRITE, DONE], writes=True)


def overridden(host):
    why = "The parent's call named another {}, which beats the role file."
    yield native(host, "model-substituted", "mismatch", why.format("model"), [DONE], call={"model": OTHER_MODEL[host]})
    yield native(host, "effort-substituted", "mismatch", why.format("effort"), [DONE], call={"effort": "low"})


def in_background(host):
    why = "The worker ran in the background."
    return native(host, "background", "proven", why, [READ, DONE], call={"background": True})


def codex_cases():
    yield from nested(Codex, {})
    yield refused_writes(Codex, "sandbox", "The parent's read-only sandbox", flags=("-s", "read-only"))
    yield followed_up(Codex)
    why = "The role file that Codex loaded named another {}."
    yield native(
        Codex, "model-substituted", "mismatch", why.format("model"), [DONE], role_keys={"model": "gpt-5.6-luna"}
    )
    yield native(Codex, "effort-substituted", "mismatch", why.format("effort"), [DONE], role_keys={"effort": "low"})
    why = "The advisor began with its parent's history."
    yield review(Codex, "forked", "mismatch", why, [SHIP], call={"fork": True})
    why = "A gpt-5.6-luna parent spawns with the v1 tools."
    yield native(Codex, "spawn-v1", "proven", why, [DONE], parent_model="gpt-5.6-luna")
    pinned = ("-m", WORKER[Codex].model, "-c", f'model_reasoning_effort="{WORKER[Codex].effort}"')
    yield headless(Codex, "headless", "proven", "`exec` with the model and the effort as flags.", *pinned)
    why = "`exec resume` without flags ran turn 2 on the configured model and effort."
    resumed = Session({"parent": [DONE]}, ("resume", "--last"))
    yield headless(Codex, "headless-resumed", "mismatch", why, *pinned, later=[resumed])


def claude_code_cases():
    host, pin = ClaudeCode, WORKER[ClaudeCode]
    yield from overridden(host)
    yield from nested(host, {})
    yield in_background(host)
    yield refused_by_allowlist(host)
    yield refused_writes(host, "permission", "The permission mode", flags=("--permission-mode", "dontAsk"))
    yield followed_up(host)
    why = "A fork began with its parent's history, on the advisor's model and effort but without its role."
    flags, env = ("--model", ADVISOR[host].model, "--effort", ADVISOR[host].effort), {"CLAUDE_CODE_FORK_SUBAGENT": "1"}
    yield review(host, "forked", "mismatch", why, [SHIP], call={"fork": True}, flags=flags, env=env)
    why = "After a 404 on its second request the worker went on with an older model."
    yield native(host, "fallback", "mismatch", why, [READ, Fail(404), DONE])
    why = "The server answered as another model."
    yield native(host, "served-other-model", "mismatch", why, [replace(DONE, served_as="claude-haiku-5-5")])
    why = "The server's name for the model adds a date."
    yield native(host, "served-with-date", "proven", why, [replace(DONE, served_as=f"{pin.model}-20261101")])
    why = "maxTurns stopped the worker before its answer."
    yield native(host, "max-turns", "incomplete", why, [READ, DONE], role_keys={"maxTurns": 1})
    why = "The pin ends in [1m], which is not part of the name on the wire."
    yield native(host, "long-context", "proven", why, [DONE], pin=replace(pin, model="claude-sonnet-4-6[1m]"))
    why = "The pin ends in [1m], which Claude Code drops from the log too for this model."
    yield native(host, "long-context-dropped", "proven", why, [DONE], pin=replace(pin, model=f"{pin.model}[1m]"))
    yield headless(host, "headless", "proven", "--agent with --effort.", "--agent", pin.role, "--effort", pin.effort)


def copilot_cases():
    host, pin = Copilot, WORKER[Copilot]
    yield from overridden(host)
    yield from nested(host, {"model": pin.model, "effort": pin.effort})
    yield in_background(host)
    yield refused_by_allowlist(host)
    denied = ("--allow-all-tools", "--deny-tool=shell", "--deny-tool=write")
    yield refused_writes(host, "permission", "--deny-tool", flags=denied)
    yield followed_up(host, call={"background": True})
    path = WRITE.path
    steps = [
        Call("create", {"path": path, "file_text": WRITE.text}),
        Call("edit", {"path": path, "old_str": "sum(cart)", "new_str": "sum(cart, 0)"}),
        SHIP,
    ]
    why = "The advisor wrote with `create` and `edit`, which models other than GPT get."
    on_claude = replace(ADVISOR[host], model="claude-sonnet-4.6")
    yield native(host, "advisor-wrote-by-create", "mismatch", why, steps, pin=on_claude, writes=True)
    yield headless(host, "headless", "proven", "--agent with --model.", "--agent", pin.role, "--model", pin.model)


def gemini_cases():
    host, pin = Gemini, WORKER[Gemini]
    yield refused_by_allowlist(host)
    yield refused_writes(host, "permission", "The default approval mode", flags=())
    why = "Gemini CLI sends a newer model in place of the pinned one."
    yield native(host, "model-substituted", "mismatch", why, [DONE], pin=replace(pin, model="gemini-3.5-flash"))
    yield native(host, "failed-later", "incomplete", "The worker's second request got a 400.", [READ, Fail(400)])
    why = "max_turns stopped the worker before its answer."
    yield native(host, "max-turns", "incomplete", why, [READ, READ, READ], role_keys={"max_turns": 1})
    first = native(host, "parent-resumed", "proven", "The parent was resumed after the worker had finished.", [DONE])
    yield replace(first, sessions=[*first.sessions, Session({"parent": [Say("Still done.")]}, ("--resume", "latest"))])
    yield headless(host, "headless", "proven", "A session started with -m.", "-m", pin.model)


CASES = [
    *(case for host in WORKER for case in on_every_host(host)),
    *codex_cases(),
    *claude_code_cases(),
    *copilot_cases(),
    *gemini_cases(),
]
