"""Every action, declared once. The keys, the footer, the help and the palette all come from here."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.binding import Binding, BindingType


class Action(NamedTuple):
    keys: str
    name: str  # What Textual runs.
    title: str
    explanation: str
    footer: str | None = None

    @property
    def shown_keys(self) -> str:
        return " ".join(_KEY_NAMES.get(key, key) for key in self.keys.split(","))


_KEY_NAMES = {
    "slash": "/",
    "question_mark": "?",
    "colon": ":",
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "pageup": "pgup",
    "pagedown": "pgdn",
}

MOVE = (
    Action("down,j", "step(1)", "Down", "The next row or line"),
    Action("up,k", "step(-1)", "Up", "The previous row or line"),
    Action("pagedown", "page(1)", "Page down", "One screen further"),
    Action("pageup", "page(-1)", "Page up", "One screen back"),
    Action("home,g", "edge(-1)", "Top", "The newest row, staying with it as new ones arrive"),
    Action("end,G", "edge(1)", "Bottom", "The oldest row"),
)
LANES = (
    Action("enter", "open", "Open the lane", "The whole proof, the files written and the report", "open"),
    Action("y", "copy_id", "Copy the id", "For `orrery prove`"),
    Action("A", "accept_name", "Accept the server's name", "Count it as the pinned model from now on"),
    Action("slash", "search", "Search", "Words in the title, role, model, id, reason or folder", "search"),
    Action("s", "cycle('status')", "Filter by status", "Each status in turn"),
    Action("b", "cycle('body')", "Filter by body", "Astra, Terra, Sol, Luna"),
    Action("h", "cycle('host')", "Filter by host", "Each host in turn"),
    Action("w", "cycle('window')", "Filter by time", "The last hour, day or week"),
    Action("escape", "clear", "Clear the filters", "And the search"),
)
VIEWS = (
    Action("1", "view('lanes')", "Lanes", "Every subagent, with its proof"),
    Action("2", "view('runs')", "Runs", "Every run, with its gates"),
    Action("3", "view('council')", "Council", "Councils and delegations"),
    Action("4", "view('accounts')", "Accounts", "Accounts and sandboxes"),
    Action("5", "view('sessions')", "Sessions", "This project's conversations, across hosts"),
    Action("6", "view('memory')", "Memory", "This project's memory, and its sync"),
)
SCOPE = Action("a", "toggle_scope", "This workspace, or all", "Switch between them", "all")
RUN = (
    Action("enter", "open_run", "Open the run", "Specification, diff, checks, proofs and findings", "open"),
    Action("y", "copy_id", "Copy the id", "For `orrery runs`"),
    Action("n", "start", "Start a run", "From a specification file", "new"),
    Action("c", "on_run('resume')", "Resume the run", "Take it to its end with launched workers", "resume"),
    Action("x", "on_run('stop')", "Stop the run", "And cancel its jobs; the work stays", "stop"),
    Action("R", "on_run('revert')", "Revert the run", "Put a stopped run's files back, after a preview", "revert"),
)
ACCOUNTS = (
    Action("enter", "open_item", "Open it", "Its folder, what it shares, and how to use it", "open"),
    Action("n", "add", "Add", "An account, with the host's own login, or a sandbox", "new"),
    Action("x", "remove", "Remove", "Shared conversations stay", "remove"),
)
SESSIONS = (
    Action("enter", "resume", "Resume it", "In this terminal; the dashboard returns afterwards", "resume"),
    Action("y", "copy_command", "Copy the command", "To resume it elsewhere", "copy"),
)
MEMORY = (
    Action("enter", "open_entry", "Open the memory", "As a model reads it", "open"),
    Action("n", "write", "Write a note", "Under your name", "new"),
    Action("x", "forget", "Forget the entry", "Delete its file", "forget"),
    Action("S", "sync", "Sync", "Whether it runs, and with whom", "sync"),
)
COUNCIL = (
    Action(
        "enter", "open_inquiry", "Open it", "Positions side by side, round by round, or a delegate's answer", "open"
    ),
    Action("n", "convene", "Convene a council", "Ask several hosts about some topics", "new"),
    Action("e", "delegate", "Delegate", "Ask one host, read-only", "delegate"),
    Action("x", "stop", "Stop it", "And cancel its job", "stop"),
)
SETUP = (
    Action("W", "setup('approvals')", "What waits for you", "Approvals, and outside changes to claim"),
    Action("i", "setup('install')", "Install the roles", "Choose a host, a scope and three pins", "install"),
    Action("C", "setup('connect')", "Connect a host", "Register the MCP server, so that its chats can open runs"),
    Action("u", "setup('uninstall')", "Uninstall the roles", "After a preview"),
    Action("d", "setup('digest')", "Review the digest", "What Orrery tells a model, and what changed"),
    Action("o", "setup('doctor')", "Doctor", "What would make a pin fail, and its cure"),
    Action("P", "setup('plan')", "Compare the hosts", "Which of them honour a contract"),
)
VIEW = (
    Action("tab", "app.focus_next", "Next pane", "To scroll the proof or Sol's findings"),
    Action("t", "usage", "Tokens and time", "For each body, with their history"),
    Action("p", "problems", "What could not be read", "Damaged or forbidden logs"),
    Action("r", "reread", "Read the logs again", "Also retries after a failure"),
    Action("D", "app.toggle_demo", "Start or leave the demo", "A recorded story, in a temporary home"),
    Action("T", "app.toggle_dark", "Dark or light", "The choice is remembered"),
    Action("ctrl+p,colon", "app.command_palette", "Command palette", "Find any of these by name"),
    Action("question_mark", "help", "Help", "Keys, and what each sign means", "help"),
    Action("q", "app.quit", "Quit", "Close the dashboard", "quit"),
)
DASHBOARD = (*VIEWS, SCOPE, *SETUP, *VIEW)
OF_VIEW = {
    "lanes": LANES,
    "runs": RUN,
    "council": COUNCIL,
    "accounts": ACCOUNTS,
    "sessions": SESSIONS,
    "memory": MEMORY,
}
GROUPS = {
    "Views": (*VIEWS, SCOPE),
    "Move": MOVE,
    **{name.title(): actions for name, actions in OF_VIEW.items()},
    "Setup": SETUP,
    "Anywhere": VIEW,
}

SEARCHING = (
    Action("enter,down", "submit", "Keep the search", "And go to the lanes", "keep"),
    Action("escape", "cancel", "Clear the search", "And the filters", "clear"),
)
CLOSE = Action("escape,q", "answer", "Close", "Back to the lanes", "close")
BACK = Action("escape", "answer", "Back", "Nothing is lost", "back")
CHOOSE = Action("enter", "choose", "Choose", "And go on", "choose")
# Never enter, which also moves through the steps before, and never one key for both of two confirmations.
APPLY = Action("y", "answer(True)", "Yes", "Go ahead", "yes")
AGREE = Action("A", "answer(True)", "Yes, all", "Go ahead for every project", "yes, all projects")
CONNECT = Action("c", "answer(True)", "Connect", "Register the MCP server", "connect")
FIX = Action("f", "answer(True)", "Fix", "Choose a cure, and see it first", "fix")
DECLINE = Action("escape,n", "answer", "No", "Go on without it", "no")
REVOKE = Action("x", "answer('revoke')", "Revoke", "Take it back", "revoke")
WIDEN = Action("U", "answer('widen')", "Unconfined", "Let this command run with all your rights", "unconfined…")
ENTER = Action("enter", "submit", "Go on", "→ takes a suggestion", "go on")
TURN = (
    Action("right,l,tab", "turn(1)", "Next page", "", "next page"),
    Action("left,h,shift+tab", "turn(-1)", "Previous page", "", "previous"),
)
FORM = (
    Action("enter", "submit", "Preview", "See the files", "preview"),
    Action("tab,down", "app.focus_next", "Next field", "→ takes a suggestion", "next field"),
    Action("shift+tab,up", "app.focus_previous", "Previous field", ""),
    BACK,
)
CONTRACT = (
    Action("e", "answer('require_effort')", "Effort", "Whether it must bind", "effort"),
    Action("m", "answer('minimum_readonly')", "Minimum", "How read-only Sol must be", "minimum"),
    Action("s", "answer('scope')", "Scope", "Project or user", "scope"),
)


def bindings(actions: Iterable[Action]) -> list[BindingType]:
    return [
        Binding(action.keys, action.name, action.footer or action.title, show=bool(action.footer), tooltip=action.title)
        for action in actions
    ]
