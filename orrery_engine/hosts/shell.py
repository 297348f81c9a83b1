"""Spots shell commands that plainly write files. No host logs what a command changed."""

import posixpath
import re

_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s*['\"]?(\w+)['\"]?")
_TOKEN = re.compile(
    r"""(?P<skip>\#[^\n]*|\[\[[^\]\n]*\]\]|\$?\(\([^)\n]*\)\)|\d*>&[\d-]|\\\n|\d*<+\s*[^\s;&|()]*)
      | (?P<redirect>[\d&]?>[>|]?)
      | (?P<end>[;&|()\n`]+)
      | (?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>'"\\`])++)""",
    re.VERBOSE | re.DOTALL,
)
_CHANGES_EVERY_OPERAND = {"rm", "rmdir", "mv", "touch", "mkdir", "tee", "truncate", "unlink"}
_CHANGES_LAST_OPERAND = {"cp", "ln", "chmod"}
_EDITS_IN_PLACE = {"sed", "perl"}
_IN_PLACE_FLAG = re.compile(r"-[Enpr]*i|--in-place")
_GIT_WRITES = {"add", "am", "checkout", "cherry-pick", "commit", "merge", "mv", "rebase", "reset", "restore", "rm"}
_PREFIXES = {"sudo", "env", "command", "time", "xargs", "then", "do", "else", "{", "!"}
_PROGRAMS = _CHANGES_EVERY_OPERAND | _CHANGES_LAST_OPERAND | _EDITS_IN_PLACE | {"git"}
_MIGHT_WRITE = re.compile(rf">|\b(?:{'|'.join(sorted(_PROGRAMS))})\s")
_SCRATCH = ("/dev/", "/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/")
LONGEST_TARGET = 300


def shell_writes(command: str, workspace: str | None) -> list[str]:
    """What the command names as written, scratch files aside. A program's own writes are not seen."""
    if not _MIGHT_WRITE.search(command):
        return []
    targets: list[str] = []
    words: list[str] = []
    folder = ""
    redirected = False
    for token in _TOKEN.finditer(_without_here_documents(command) + "\n"):
        if token.lastgroup == "word":
            word = token[0].replace("'", "").replace('"', "")
            if redirected:
                targets.append(posixpath.join(folder, word))
            elif words or not (word in _PREFIXES or "=" in word):
                words.append(word)
        elif token.lastgroup == "end":
            if words[:1] == ["cd"]:
                folder = posixpath.join(folder, words[-1])
            targets += [posixpath.join(folder, operand) for operand in _changed_operands(words)]
            words = []
        redirected = token.lastgroup == "redirect"
    return [target[:LONGEST_TARGET] for target in targets if not _is_scratch(target, workspace)]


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
    operands = [word for word in words[1:] if not word.startswith("-")]
    if program in _CHANGES_EVERY_OPERAND:
        return operands
    if program in _CHANGES_LAST_OPERAND or (program in _EDITS_IN_PLACE and any(map(_IN_PLACE_FLAG.match, words))):
        return operands[-1:]
    if program == "git" and operands and operands[0] in _GIT_WRITES:
        return [f"git {operands[0]}"]
    return []


def _is_scratch(target: str, workspace: str | None) -> bool:
    if workspace and target.startswith(f"{workspace}/"):
        return False
    # Where a variable leads is unknown, and most often a temporary folder.
    return target.startswith(_SCRATCH) or (target.startswith("$") and not target.startswith(("$PWD", "${PWD")))
