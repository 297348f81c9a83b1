"""Spots shell commands that plainly write files. No host logs what a command changed."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s*['\"]?(\w+)['\"]?")
_TOKEN = re.compile(
    r"""(?P<skip>\#[^\n]*|\[\[[^\]\n]*\]\]|\$?\(\([^)\n]*\)\)|\d*>&[\d-]|\\\n|\d*<+\s*[^\s;&|()]*)
      | (?P<redirect>[\d&]?>[>|]?)
      | (?P<end>[;&|\n`]+|[()])
      | (?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>'"\\`])++)""",
    re.VERBOSE | re.DOTALL,
)
_CHANGES_EVERY_OPERAND = {"rm", "rmdir", "mv", "touch", "mkdir", "tee", "truncate", "unlink"}
_CHANGES_LAST_OPERAND = {"cp", "ln", "chmod"}
_EDITS_IN_PLACE = {"sed", "perl"}
_SHELLS = {"sh", "bash", "zsh"}
_IN_PLACE_FLAG = re.compile(r"-[Enpr]*i|--in-place")
_TAKES_A_VALUE = {"mkdir": ("-m",), "truncate": ("-s",), "touch": ("-d", "-t", "-r"), "git": ("-C", "-c")}
_GIT_WRITES = {
    *("add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv"),
    *("pull", "rebase", "reset", "restore", "revert", "rm", "stash", "switch"),
}
_ONLY_LOOKS = {"--check", "--stat", "--dry-run", "--help", "list", "show"}
_PREFIXES = {"sudo", "env", "command", "time", "xargs", "then", "do", "else", "{", "!"}
_PROGRAMS = _CHANGES_EVERY_OPERAND | _CHANGES_LAST_OPERAND | _EDITS_IN_PLACE | {"git", "patch"}
_MIGHT_WRITE = re.compile(rf">|\b(?:{'|'.join(sorted(_PROGRAMS))})\s")
_SCRATCH = re.compile(r"(?:/dev|/tmp|/var/tmp|/private/tmp|/var/folders)(?:/|$)|\$\{?(?i:te?mp)")
_FROM_MKTEMP = re.compile(r"\b(\w++)=\"?(?:\$\(|`)mktemp")
LONGEST_TARGET = 300


def shell_writes(command: str, workspace: str | None, folder: str = "") -> list[str]:
    """What the command, run in `folder`, names as written, scratch files aside. A program's own writes are not seen."""
    if not _MIGHT_WRITE.search(command):
        return []
    temporary = tuple(f"{sign}{name}" for name in _FROM_MKTEMP.findall(command) for sign in ("$", "${"))
    return [
        target[:LONGEST_TARGET]
        for target in _targets(command, "" if folder == workspace else folder)
        if (workspace and target.startswith(f"{workspace}/"))
        or not (_SCRATCH.match(target) or target.startswith(temporary))
    ]


def _targets(command: str, folder: str, nested: bool = False) -> Iterator[str]:
    words: list[str] = []
    outer_folders: list[str] = []
    redirected = False
    for token in _TOKEN.finditer(_without_here_documents(command) + "\n"):
        if token.lastgroup == "word":
            quoted = token[0][0] == token[0][-1] and token[0][0] in "'\""
            word = token[0][1:-1] if quoted else token[0].replace("'", "").replace('"', "")
            if redirected:
                yield _within(folder, word)
            elif words or not (word in _PREFIXES or "=" in word):
                words.append(word)
        elif token.lastgroup == "end":
            if words[:1] == ["cd"]:
                folder = _within(folder, words[-1])
            elif words[1:2] in (["-c"], ["-lc"]) and posixpath.basename(words[0]) in _SHELLS and not nested:
                yield from _targets(words[-1], folder, nested=True)
            yield from (_within(folder, operand) for operand in _changed_operands(words))
            words = []
            if token[0] == "(":
                outer_folders.append(folder)
            elif token[0] == ")" and outer_folders:
                folder = outer_folders.pop()
        redirected = token.lastgroup == "redirect"


def _within(folder: str, path: str) -> str:
    return path if path.startswith("$") else posixpath.join(folder, path)


def _without_here_documents(command: str) -> str:
    kept, closer = [], None
    for line in command.split("\n"):
        if closer is None:
            kept.append(line)
            closer = (opened := _HERE_DOCUMENT.search(line)) and opened[1]
        elif line.strip() == closer:
            closer = None
    return "\n".join(kept)


def _changed_operands(words: list[str]) -> list[str]:
    if not words:
        return []
    program = posixpath.basename(words[0])
    flags = _TAKES_A_VALUE.get(program, ())
    operands = [word for before, word in pairwise(words) if not word.startswith("-") and before not in flags]
    if program in _CHANGES_EVERY_OPERAND:
        return operands
    if program in _CHANGES_LAST_OPERAND or (program in _EDITS_IN_PLACE and any(map(_IN_PLACE_FLAG.match, words))):
        return operands[-1:]
    if _ONLY_LOOKS.intersection(words):
        return []
    if program == "git" and operands and operands[0] in _GIT_WRITES:
        return [_within(words[2] if words[1] == "-C" and words[2] != "." else "", f"git {operands[0]}")]
    return ["a patch"] if program == "patch" else []
