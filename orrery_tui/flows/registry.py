"""The flows, by the names that the actions use."""

from orrery_tui.flows.approving import answer
from orrery_tui.flows.diagnostics import compare_hosts, doctor, review_digest
from orrery_tui.flows.wizard import connect, install, uninstall

FLOWS = {
    "install": install,
    "connect": connect,
    "uninstall": uninstall,
    "digest": review_digest,
    "doctor": doctor,
    "plan": compare_hosts,
    "approvals": answer,
}
