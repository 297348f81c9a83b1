"""The form for the three pins, checked as it is typed."""

import asyncio

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widgets import Checkbox, Input, Static

from orrery_engine.core.context import Context
from orrery_engine.core.errors import OrreryError
from orrery_engine.core.text import printable
from orrery_engine.evidence.wording import Tone
from orrery_engine.hosts.adapter import Adapter
from orrery_engine.setup.profile import LANES
from orrery_engine.setup.validation import effort_fault, likely_typo, model_fault, refuse_secrets_and_controls
from orrery_tui.actions import FORM
from orrery_tui.flows.draft import Pins
from orrery_tui.screens.sheet import Step
from orrery_tui.themes import PURPOSES, TONES, colour_of
from orrery_tui.typeset import fault, quiet


class _Switch(Checkbox):
    BUTTON_INNER = "●"  # Textual's X reads as "on" even when it is dimmed.


class PinsForm(Step):
    """Writes into `pins` as it goes, so that going back loses nothing. It answers True when all are valid."""

    AUTO_FOCUS = "Input"

    def __init__(
        self, title: str, context: Context, adapters: dict[str, Adapter], own_host: Adapter, pins: Pins
    ) -> None:
        super().__init__(FORM)
        self._title, self._where, self._adapters, self._pins = title, context, adapters, pins
        self._own_host, self._known = own_host, list[str]()

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False) as form:
            form.border_title, form.border_subtitle = Content(self._title), self.key_hints
            for lane, body in LANES.items():
                efforts = self._adapters[lane].capabilities.efforts
                with Horizontal():
                    name = Content.styled(f"{body.title():6}", f"bold {colour_of(body)}")
                    yield Static(name + quiet(PURPOSES[body]), classes="name")
                    yield _field(self._pins.models[lane], f"{lane}-model", "exact model id")
                    if efforts:
                        yield _field(self._pins.efforts[lane], f"{lane}-effort", "effort", efforts)
                yield Static(id=f"{lane}-fault", classes="fault")
            if "luna" in self._own_host.suggestions:
                yield _Switch(self._luna_label(), self._pins.luna, compact=True)
            yield Static(id="offered")

    def on_mount(self) -> None:
        self._offer([])
        self.run_worker(self._load_models())

    async def _load_models(self) -> None:
        self._known = await asyncio.to_thread(self._own_host.models, self._where)
        self._offer(self._known)
        for lane in LANES:
            self._judge(lane)

    def _offer(self, models: list[str]) -> None:
        efforts = ", ".join(self._own_host.capabilities.efforts)
        lines = [f"Efforts: {efforts}." if efforts else f"{self._own_host.title} cannot bind an effort to a role."]
        lines.append(f"{self._own_host.title} lists: {', '.join(models)}." if models else "The ids are suggestions.")
        self.query_one("#offered", Static).update(quiet("\n".join(map(printable, lines))))
        for field in self.query(".model").results(Input):
            field.suggester = SuggestFromList(models)

    def on_input_changed(self, message: Input.Changed) -> None:
        lane, _, field = (message.input.id or "").partition("-")
        (self._pins.models if field == "model" else self._pins.efforts)[lane] = message.value.strip()
        self._judge(lane)

    def _judge(self, lane: str) -> None:
        known = self._known if self._adapters[lane] is self._own_host else []
        if wrong := self._fault(lane):
            line = fault(wrong)
        elif typo := likely_typo(self._own_host, self._pins.models[lane], known):
            line = Content.styled(f"! {printable(typo)}", TONES[Tone.WARNING])
        else:
            line = Content.styled("✓ exact", TONES[Tone.GOOD])
        self.query_one(f"#{lane}-fault", Static).update(line)

    def on_checkbox_changed(self, message: Checkbox.Changed) -> None:
        self._pins.luna = message.value
        message.checkbox.label = self._luna_label()

    def _luna_label(self) -> str:
        state, model = "on" if self._pins.luna else "off", self._own_host.suggestions["luna"].model
        return f"Luna is {state}: a task in its own worktree ({model})"

    def action_submit(self) -> None:
        if wrong := next((lane for lane in LANES if self._fault(lane)), None):
            self.query_one(f"#{wrong}-model").focus()
            self.app.bell()
        else:
            self.action_answer(True)

    def _fault(self, lane: str) -> str | None:
        adapter, model, effort = self._adapters[lane], self._pins.models[lane], self._pins.efforts[lane] or None
        try:
            refuse_secrets_and_controls({"That": model})
        except OrreryError as error:
            return error.cause
        return model_fault(adapter, model) or effort_fault(self._where, adapter, model, effort)


def _field(value: str, name: str, placeholder: str, choices: tuple[str, ...] = ()) -> Input:
    kind = name.partition("-")[2]
    field = Input(
        value, placeholder, id=name, classes=kind, compact=True, max_length=200, suggester=SuggestFromList(choices)
    )
    field.cursor_blink = False
    return field
