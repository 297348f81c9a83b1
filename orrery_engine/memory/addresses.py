"""Checks on what goes into Syncthing's configuration. One bad value there would keep it from starting."""

import re

from orrery_engine.core.errors import BadArgumentError

_BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_HOST = r"(?:[a-zA-Z0-9.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])"
_PORT = r":(?P<port>[1-9][0-9]{0,4})"
_REST = r"(?:/[!-~]{0,500})?"
_FORMS = {
    "address": (f"tcp://{_HOST}{_PORT}", "tcp://HOST:PORT"),
    "listen": (f"tcp://{_HOST}?{_PORT}", "tcp://HOST:PORT, or tcp://:PORT for every interface"),
    "discovery_server": (f"(?:https://{_HOST}(?:{_PORT})?{_REST})?", "https://HOST/…"),
    "relay": (f"(?:relay://{_HOST}{_PORT}{_REST})?", "relay://HOST:PORT/?id=…"),
}


def checked_address(text: str, kind: str = "address") -> str:
    pattern, form = _FORMS[kind]
    if not (found := re.fullmatch(pattern, text)) or int(found["port"] or 0) > 65535:
        raise BadArgumentError(f"{text[:100]!r} is not an address that sync can use.", f"Give it as {form}.")
    return text


def checked_device(text: str) -> str:
    letters = text.strip().upper().replace("-", "")
    if not re.fullmatch("[A-Z2-7]{56}", letters) or any(_luhn(letters[at : at + 14]) for at in range(0, 56, 14)):
        raise BadArgumentError(f"{text[:100]!r} is not a device id.", "Copy it whole from `orrery sync status`.")
    return "-".join(re.findall(".{7}", letters))


def _luhn(group: str) -> int:
    """Zero if the last letter is Syncthing's check letter for the others."""
    weighted = (sum(divmod(_BASE32.index(letter) * (1 + at % 2), 32)) for at, letter in enumerate(group[:-1]))
    return (sum(weighted) + _BASE32.index(group[-1])) % 32
