"""Why Copilot CLI loses a pin, and what restores it."""

from orrery_engine.core.pins import Advice, Slip

ADVICE = {
    Slip.PARENT_SET_MODEL: Advice(
        "The parent passed model to the task tool, which beats the role file.",
        "Add `model-policy: required` to the role file.",
    ),
    Slip.PARENT_SET_EFFORT: Advice(
        "The parent passed reasoning_effort to the task tool, which beats the role file.",
        "Tell the parent to leave it out: no setting holds the effort.",
    ),
    Slip.MODEL: Advice(
        "A subagents entry in settings.json beat the role file, or the model was not available.",
        "Add `model-policy: required` to the role file, and check subagents.agents in settings.json.",
    ),
    Slip.EFFORT: Advice(
        "A subagents entry in settings.json beat the role file, or the file lacks reasoning-effort.",
        "Spell the key reasoning-effort, and check effortLevel in settings.json.",
    ),
    Slip.HEADLESS: Advice(
        "--agent keeps the session's model, whatever the role file says.",
        "Pass --model and --reasoning-effort.",
    ),
    Slip.WROTE: Advice(
        "The role has tools that write.",
        "Undo the change, and limit the role to `tools: [read, search]`.",
    ),
}
