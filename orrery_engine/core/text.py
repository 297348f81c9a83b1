"""Makes text from logs, models and users safe and short enough for a terminal."""

from collections.abc import Collection

LONGEST_NAME = 64
NAME_RULE = f"Use 1 to {LONGEST_NAME} visible characters, with no dash at the start and no space at either end."
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32)} | {0x7F: 0x2421}
_INVISIBLE = (range(0x80, 0xA0), range(0x2028, 0x202F), range(0x2066, 0x206A), range(0xDC80, 0xDD00))
_ONE_LINE = _CONTROL_PICTURES | {code: 0xFFFD for codes in _INVISIBLE for code in codes} | {9: 32, 10: 32}


def printable(text: str) -> str:
    """One line in which escapes and direction overrides show as signs and do nothing."""
    return text.translate(_ONE_LINE)


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.expandtabs(4).splitlines()]


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def short_count(count: int) -> str:
    amount = float(count)
    for unit in ("", "k", "M", "G"):
        if amount < 999.5:
            return f"{amount:.1f}{unit}" if unit and amount < 99.95 else f"{amount:.0f}{unit}"
        amount /= 1000
    return f"{amount:.0f}T"


def short_duration(seconds: float) -> str:
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    if hours >= 100:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h{minute:02}m"
    return f"{minute}m{second:02}s" if minute else f"{second}s"


def short_id(worker_id: str) -> str:
    """The end of an id: ids that start with a timestamp differ only there."""
    return worker_id[-8:]


def listed(names: Collection[str], most: int = 5) -> str:
    shown = sorted(names)[:most]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def as_utf8(text: str) -> str:
    """With ? for each byte of a file name or an argument that was not UTF-8."""
    return text.encode(errors="replace").decode()


def is_utf8(text: str) -> bool:
    return as_utf8(text) == text


def is_name(text: str) -> bool:
    """Of an account, a sandbox or a session."""
    return 0 < len(text) <= LONGEST_NAME and text.isprintable() and text == text.strip() and text[0] != "-"
