"""Why Gemini CLI loses a pin, and what restores it."""

from orrery_engine.core.pins import Advice, Slip

ADVICE = {
    Slip.MODEL: Advice(
        "Gemini CLI rewrites some older and preview ids, and agents.overrides in settings.json beats the role file.",
        "Pin the id that ran, or remove the override.",
    ),
    Slip.HEADLESS: Advice(
        "Gemini CLI rewrites some older and preview ids, and chooses the model itself without -m.",
        "Pass -m with a current id on every start and every resume.",
    ),
    Slip.WROTE: Advice(
        "The role has tools that write.",
        "Undo the change, and limit the role to `tools: [read_file, grep_search]`.",
    ),
}
