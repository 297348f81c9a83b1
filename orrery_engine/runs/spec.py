"""A specification: its five parts, and the file that holds one."""

import posixpath
import re
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from orrery_engine.core.errors import OrreryError
from orrery_engine.core.markdown import split_head

LARGEST_SPECIFICATION = 256 * 1024
MOST_FILES, MOST_COMMANDS = 2000, 50
PARTS = ("objective", "files", "interfaces", "constraints", "verification")
_KEY = re.compile(r"^(\w+)[ \t]*:[ \t]*[>|]?-?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.+)")
_CODE = re.compile(r"(?<!`)(`{1,2})(?!`)(.+?)\1")
_QUOTED_FILES = re.compile(r"`` .+? ``|`[^`]+`(?:(?:,| and| ->| →)* +`[^`]+`)*")
_VERB = re.compile(
    r"^\**(?:new|add|create|modify|edit|change|update|delete|remove|rename|test)\**(?::\** *| +(?=`))", re.I
)
_SENTENCE = re.compile(r"[A-Z][a-z]+ ")
_ASIDE = re.compile(r"[^#`]*[:.]|```.*|~~~.*|---+|<!--.*-->")
_ONLY_PREPARES = re.compile(r"(?:cd|export|source|\.) [^;&|]*")
_REMARK = re.compile(r" \(| [-–—] |: ")


class Lane(StrEnum):
    ROUTINE = "routine"
    HIGH = "high"
    LUNA = "luna"


class Spec(Struct, frozen=True, forbid_unknown_fields=True):
    objective: str
    files: list[str]
    interfaces: str
    constraints: str
    verification: list[str]

    @property
    def title(self) -> str:
        return self.objective.strip().partition("\n")[0][:120]


class Request(Struct, frozen=True):
    lane: Lane
    reason: str
    spec: Spec


class SpecError(OrreryError):
    def __init__(self, faults: list[str]) -> None:
        super().__init__(f"The specification is not ready: {'; '.join(faults)}.", "Mend that, then try again.")
        self.faults = faults


def checked(lane: str, reason: str, spec: Spec) -> Request:
    """With its paths in one spelling."""
    faults = [f"{part} is missing or empty" for part in PARTS if not "".join(getattr(spec, part)).strip()]
    if lane not in tuple(Lane):
        faults.append(f"the lane is {repr(lane) if lane else 'missing'}; it must be routine, high or luna")
    if not reason.strip():
        faults.append("the reason for the lane is missing")
    if len(repr((reason, spec))) > LARGEST_SPECIFICATION * 2:
        raise SpecError([f"it is larger than {LARGEST_SPECIFICATION >> 10} KiB"])
    if len(spec.files) > MOST_FILES or len(spec.verification) > MOST_COMMANDS:
        raise SpecError([f"it has more than {MOST_FILES:,} files or {MOST_COMMANDS} commands"])
    files = list(dict.fromkeys(posixpath.normpath(path.strip()) for path in spec.files if path.strip()))
    commands = [command.strip() for command in spec.verification if command.strip()]
    faults += [f"the file {path!r} {fault}" for path in files if (fault := _path_fault(path))]
    faults += [f"the command {command!r} is not one plain line" for command in commands if not command.isprintable()]
    if faults:
        raise SpecError(faults)
    return Request(Lane(lane), reason.strip(), structs.replace(spec, files=files, verification=commands))


def read_spec(path: Path) -> Request:
    if not path.is_file():
        raise OrreryError(f"There is no file named {path.name} there.", "Check the path.")
    if path.stat().st_size > LARGEST_SPECIFICATION:
        raise SpecError([f"it may be at most {LARGEST_SPECIFICATION >> 10} KiB"])
    try:
        return parse_spec(path.read_text(encoding="utf-8-sig"))
    except SpecError as error:
        has_escapes = b"\x1b" in path.read_bytes()
        raise SpecError([*["it holds terminal colour codes"] * has_escapes, *error.faults]) from None
    except UnicodeDecodeError:
        raise SpecError([f"{path} is not saved as UTF-8"]) from None


def parse_spec(text: str) -> Request:
    if len(text) > LARGEST_SPECIFICATION:
        raise SpecError([f"it may be at most {LARGEST_SPECIFICATION >> 10} KiB"])
    head, body = split_head(text.replace("\r\n", "\n"))
    # Not YAML: a reason such as "Risky: touches keys" is what people write, and YAML refuses it.
    keys = {key.lower(): " ".join(value.split()).strip("'\"") for key, value in _KEY.findall(head)}
    sections = _sections(body)
    prose = {part: "\n".join(line for line, _ in lines).strip() for part, lines in sections.items()}
    files = [path for item in _items(sections["files"], "Files") for path in _files_in(item)]
    commands = [_command_in(item) for item in _items(sections["verification"], "Verification")]
    spec = Spec(prose["objective"], files, prose["interfaces"], prose["constraints"], commands)
    return checked(keys.get("lane", "").partition("#")[0].strip(" '\"").lower(), keys.get("reason", ""), spec)


def as_markdown(spec: Spec) -> str:
    def listed(items: list[str]) -> str:
        return "\n".join(f"- `` {item} ``" if "`" in item else f"- `{item}`" for item in items)

    bodies = (spec.objective, listed(spec.files), spec.interfaces, spec.constraints, listed(spec.verification))
    return "\n\n".join(f"## {part.title()}\n{body.strip()}" for part, body in zip(PARTS, bodies, strict=True))


def _path_fault(path: str) -> str | None:
    if not path.isprintable() or "\\" in path:
        return "holds a backslash or a control character"
    if path.startswith(("/", "~/")) or ".." in path.split("/"):
        return "is not relative to the workspace and inside it"
    return "is git's own" if ".git" in path.lower().split("/") else None


def _sections(body: str) -> dict[str, list[tuple[str, bool]]]:
    """Each part's lines, and whether they are fenced. A section of another name goes with the objective."""
    sections: dict[str, list[tuple[str, bool]]] = {part: [] for part in PARTS}
    current: list[tuple[str, bool]] = []
    others: list[tuple[str, bool]] = []
    fenced, level = False, 0
    for line in body.split("\n"):
        heading = None if fenced else _HEADING.match(line)
        name = heading[2].strip(" \t#*:").lower() if heading else ""
        if heading and (part := name if name in sections else f"{name}s") in sections:
            current, level = sections[part], len(heading[1])
        elif heading and len(heading[1]) <= level:
            current = others
            current.append((f"\n### {heading[2]}", False))
        elif line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
            current.append((line, False))
        else:
            current.append((line, fenced))
    sections["objective"] += others if any(line.strip() for line, _ in sections["objective"]) else []
    return sections


def _items(lines: list[tuple[str, bool]], part: str) -> list[str]:
    """Every line must be an item or plainly a remark: one that was dropped would be a check that never runs."""
    items: list[str] = []
    continued = ""
    for line, fenced in lines:
        text = line.strip()
        if fenced and text.endswith("\\"):
            continued += text[:-1]
        elif fenced and text and not text.startswith("#"):
            items.append(f"`` {(continued + text).removeprefix('$ ')} ``")
            continued = ""
        elif item := _ITEM.match(line):
            items.append(item[1].strip())
        elif _CODE.fullmatch(text):
            items.append(text)
        elif text and not fenced and not _ASIDE.fullmatch(text):
            raise SpecError([f"under {part}, {text[:80]!r} is not a list item"])
    return items


def _files_in(item: str) -> list[str]:
    item = _VERB.sub("", item)
    if quoted := _QUOTED_FILES.match(item):
        return [span[2].strip() for span in _CODE.finditer(quoted[0])]
    files = re.split(r", *| and | -> | → ", _REMARK.split(item)[0])
    if any(" " in path or "`" in path for path in files):
        raise SpecError([f"it is not clear which file {item[:80]!r} means; begin with its path in backticks"])
    return files


def _command_in(item: str) -> str:
    spans = [span[2].strip() for span in _CODE.finditer(item)]
    if len(spans) > 1 or (not spans and _SENTENCE.match(item)):
        raise SpecError([f"it is not clear which command {item[:80]!r} means; give each an item, in backticks"])
    command = spans[0] if spans else item
    if _ONLY_PREPARES.fullmatch(command):
        raise SpecError([f"each command has a shell of its own, so join {command[:80]!r} to the next with &&"])
    return command
