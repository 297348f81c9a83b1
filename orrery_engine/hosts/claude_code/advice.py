"""Why Claude Code loses a pin, and what restores it."""

from orrery_engine.core.pins import Advice, Slip

ADVICE = {
    Slip.PARENT_SET_MODEL: Advice(
        "The parent passed model to the Agent tool, which beats the role file.",
        'Add "Agent(model:*)" to permissions.deny in settings.json.',
    ),
    Slip.PARENT_SET_EFFORT: Advice(
        "The parent passed effort to the Agent tool, which beats the role file.",
        'Add "Agent(effort:*)" to permissions.deny in settings.json.',
    ),
    Slip.MODEL: Advice(
        "Claude Code fell back from an unavailable or retired model, or a setting replaced it.",
        "Set CLAUDE_CODE_NO_MODEL_FALLBACK=1; check availableModels, modelOverrides and "
        "CLAUDE_CODE_SUBAGENT_MODEL_FORCE.",
    ),
    Slip.EFFORT: Advice(
        "A setting beat or capped the effort, or this model does not take it.",
        "Check CLAUDE_CODE_EFFORT_LEVEL, maxEffortLevel and the spelling in the role file.",
    ),
    Slip.DRIFT: Advice(
        "Claude Code fell back after an API error, or lost the pin on a resume.",
        "Set CLAUDE_CODE_NO_MODEL_FALLBACK=1, and start a new worker.",
    ),
    Slip.HEADLESS: Advice(
        "--agent ignores the role file's effort, --model beats its model, and --resume forgets --effort.",
        "Pass --model and --effort on every start and every resume.",
    ),
    Slip.HANDOFF: Advice(
        "A role with no tools list gets the Agent tool, and can pass its work on.",
        "Give the role a tools list without Agent.",
    ),
    Slip.WROTE: Advice(
        "The role has a tool that writes: Bash does, and `memory:` adds Write and Edit.",
        "Undo the change, and limit the role to `tools: Read, Grep, Glob`.",
    ),
}
