"""Records fixtures and the demo story from the real hosts: `python -m tests.rig.record [CASE...]`.

A CASE is CLIENT/NAME, a pattern such as 'codex/*', or `demo`. With none, everything is recorded.
"""

import sys
from fnmatch import fnmatch
from functools import partial

from tests.rig.recording.cases import CASES
from tests.rig.recording.demo import record_story
from tests.rig.recording.fixtures import record_case


def main(patterns):
    recorders = {f"{case.host.client}/{case.name}": partial(record_case, case) for case in CASES}
    recorders["demo"] = record_story
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in recorders):
            sys.exit(f"No case matches {pattern}. There are:\n" + "\n".join(sorted(recorders)))
    failures = 0
    for name, record in recorders.items():
        if any(fnmatch(name, pattern) for pattern in patterns or ["*"]):
            try:
                wire = record()
            except (AssertionError, TimeoutError) as error:
                failures += 1
                print(f"{name}: NOT RECORDED. {error}", flush=True)
            else:
                seen = dict.fromkeys(f"{request.model} {request.effort} {request.status}" for request in wire)
                print(f"{name}: {len(wire)} requests; {', '.join(seen)}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
