"""The code that a shell runs. Orrery sends changes on a descriptor of their own, so no report is ever run."""

import os
import sys
from collections.abc import Mapping

SHELL_VARIABLE = "ORRERY_SHELL"  # Set by the function, for one call.
CHANGES_DESCRIPTOR = 3
COMPLETE = "--complete"

_FUNCTION = r"""function orrery {
  case "${1-} ${2-}" in
    "enter "* | "exit "* | "account use")
      local _orrery_changes
      { _orrery_changes=$(ORRERY_SHELL=@shell @orrery "$@" 3>&1 1>&4 4>&-) || return; } 4>&1
      eval "$_orrery_changes" ;;
    *) @orrery "$@" ;;
  esac
}
"""
_BASH = r"""function _orrery_complete {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(@orrery --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "${COMP_WORDS[COMP_CWORD]//\\/}" 2>/dev/null)
}
complete -o default -F _orrery_complete orrery
"""
_ZSH = r"""function _orrery_complete {
  local -a found
  found=(${(f)"$(@orrery --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
  compadd -a found || _files
}
if (( $+functions[compdef] )); then compdef _orrery_complete orrery; fi
"""
_FISH = r"""function orrery
  switch "$argv[1] $argv[2]"
    case 'enter *' 'exit *' 'account use'
      ORRERY_SHELL=fish @orrery $argv 3>| source
      return $pipestatus[1]
    case '*'
      @orrery $argv
  end
end
function _orrery_complete
  set -l typed (commandline -ct | string unescape)
  @orrery --complete (commandline -opc)[2..] "$typed" 2>/dev/null; or __fish_complete_path "$typed"
end
complete -c orrery -f -a '(_orrery_complete)'
"""
SHELLS = {"bash": _FUNCTION + _BASH, "zsh": _FUNCTION + _ZSH, "fish": _FISH}


def setup(shell: str) -> bytes:
    """By absolute path, since a sandbox may set PATH."""
    script = os.path.abspath(sys.argv[0])
    words = [script] if os.path.basename(script) == "orrery" else [sys.executable, "-P", "-m", "orrery_engine"]
    program = " ".join(_quoted(shell, word) for word in words)
    return os.fsencode(SHELLS[shell].replace("@shell", shell).replace("@orrery", program))


def changes(shell: str, before: Mapping[str, str], after: Mapping[str, str]) -> bytes:
    # A universal variable of fish's is hidden from this shell, and not erased for all.
    clear = "set -eg {0}; set -q {0}; and set -gu {0}\n" if shell == "fish" else "unset {0}\n"
    assign = "set -gx {} {}\n" if shell == "fish" else "export {}={}\n"
    lines = [clear.format(name) for name in before.keys() - after.keys()]
    lines += [assign.format(name, _quoted(shell, value)) for name, value in after.items() - before.items()]
    return os.fsencode("".join(lines))


def _quoted(shell: str, text: str) -> str:
    escaped = text.replace("\\", r"\\").replace("'", r"\'") if shell == "fish" else text.replace("'", r"'\''")
    return f"'{escaped}'"
