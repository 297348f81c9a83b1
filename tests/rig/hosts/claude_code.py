"""Drives Claude Code."""

from tests.rig.hosts.base import DUMMY_KEY, Host, given, program_in_wheel, write_markdown_role
from tests.rig.runner import SERVER_URL
from tests.rig.steps import Call, Delegate, FollowUp, Read, Shell, Write, recall


class ClaudeCode(Host):
    client = "claude-code"
    default_model = "claude-opus-5-6"
    allow_writes = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")

    @classmethod
    def program(cls):
        return program_in_wheel("claude_agent_sdk", "_bundled/claude")

    def add_role(self, name, model, effort=None, scope="user", **extra):
        folder = (self.home if scope == "user" else self.workspace) / ".claude" / "agents"
        return write_markdown_role(folder / f"{name}.md", name=name, model=model, effort=effort, **extra)

    def arguments(self, prompt, flags):
        # --model would beat the model of the role that --agent names.
        model = [] if {"--model", "--agent"} & set(flags) else ["--model", self.model]
        return ["-p", prompt, "--output-format", "stream-json", "--verbose", *model, *flags]

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": SERVER_URL,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def translate(self, step, actor):
        match step:
            case Shell():
                return [Call("Bash", {"command": step.command})]
            case Read():
                return [Call("Read", {"file_path": str(self.workspace / step.path)})]
            case Write():
                return [Call("Write", {"file_path": str(self.workspace / step.path), "content": step.text})]
            case Delegate():
                arguments = given(
                    subagent_type="fork" if step.fork else step.role or "general-purpose",
                    description=step.title,
                    prompt=step.task,
                    model=step.model,
                    effort=step.effort,
                    run_in_background=step.background,
                )
                return [Call("Agent", arguments)]
            case FollowUp():
                worker = recall(r"agentId: (\w+)")
                return [Call("SendMessage", {"to": worker, "summary": "Follow up", "message": step.text})]
        return [step]
