"""A tool: a typed function, and the definition that is generated from it."""

from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec

from orrery_engine.core.errors import OrreryError
from orrery_engine.mcp.session import Session
from orrery_engine.setup.validation import refuse_secrets_and_controls


class Tool:
    """Its name, description, arguments and result are those of `run`."""

    def __init__(
        self,
        run: Callable[[Session, Any], object],
        *,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = False,
        stores_arguments: bool = False,
    ) -> None:
        hints = get_type_hints(run)
        self.name, self._run, self._stores_arguments = run.__name__, run, stores_arguments
        self.read_only = read_only
        self._arguments, self._result = hints["arguments"], hints["return"]
        self._annotations = {
            "readOnlyHint": read_only,
            "destructiveHint": destructive,
            "idempotentHint": idempotent or read_only,
            "openWorldHint": False,
        }

    def call(self, session: Session, arguments: dict[str, Any]) -> object:
        if self._stores_arguments:
            refuse_secrets_and_controls(arguments)
        try:
            parsed = msgspec.convert(arguments, self._arguments)
        except msgspec.ValidationError as error:
            raise OrreryError(f"The arguments do not fit: {error}.", "Follow the tool's input schema.") from None
        return self._run(session, parsed)

    def definition(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": " ".join((self._run.__doc__ or "").split()),
            "inputSchema": _schema(self._arguments, nullable=False),
            "outputSchema": _schema(self._result, nullable=True),
            "annotations": self._annotations,
        }


def _schema(kind: type, *, nullable: bool) -> Any:
    """Without references, titles or defaults: some hosts refuse the first, and the rest cost tokens in every chat."""
    [root], named = msgspec.json.schema_components([kind], ref_template="{name}")

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = {key: value for key, value in named[node["$ref"]].items() if key != "description"}
        kept = {key: value for key, value in node.items() if key not in ("title", "default") and value != []}
        if "properties" in kept:
            kept["properties"] = {name: plain(inner) for name, inner in kept["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(kept.get(key), dict):
                kept[key] = plain(kept[key])
        if "enum" in kept:
            kept["type"] = "string"
        if "anyOf" in kept:
            options = [plain(option) for option in kept.pop("anyOf") if nullable or option != {"type": "null"}]
            kept |= options[0] if len(options) == 1 else {"anyOf": options}
        return kept

    return plain(root)
