"""Why Codex loses a pin, and what restores it."""

from orrery_engine.core.pins import Advice, Slip

ADVICE = {
    Slip.NO_ROLE: Advice(
        "The parent spawned it without agent_type, so it ran on the parent's settings.",
        "Have the parent pass the role as agent_type.",
    ),
    Slip.MODEL: Advice(
        "The role file that Codex loaded named another model, or none.",
        "Check model in the role file, and look for a project role of the same name.",
    ),
    Slip.EFFORT: Advice(
        "The role file that Codex loaded lacked this effort, so the spawn call or the parent chose one.",
        "Set model_reasoning_effort in the role file.",
    ),
    Slip.HEADLESS: Advice(
        "Codex took what the flags left out from config.toml; `exec resume` forgets earlier flags.",
        "Pass -m and -c model_reasoning_effort on every start and every resume.",
    ),
    Slip.FORK: Advice(
        "spawn_agent copies the parent's history by default.",
        'Spawn the reviewer with fork_turns "none".',
    ),
    Slip.WROTE: Advice(
        "A Codex subagent gets its parent's sandbox, whatever its role file says.",
        "Undo the change, and review with `codex exec -s read-only`.",
    ),
}
