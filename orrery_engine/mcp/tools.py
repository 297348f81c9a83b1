"""Every tool, and one call of one."""

import threading
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from orrery_engine.core.errors import OrreryError
from orrery_engine.hosts.adapters import ADAPTERS
from orrery_engine.mcp.account_tools import ACCOUNT_TOOLS
from orrery_engine.mcp.council_tools import COUNCIL_TOOLS
from orrery_engine.mcp.memory_tools import MEMORY_TOOLS
from orrery_engine.mcp.question import Question
from orrery_engine.mcp.run_tools import RUN_TOOLS
from orrery_engine.mcp.session import Session
from orrery_engine.mcp.session_tools import SESSION_TOOLS
from orrery_engine.mcp.setup_tools import SETUP_TOOLS
from orrery_engine.runs import confinement
from orrery_engine.setup import approvals

TOOLS = {
    tool.name: tool
    for tool in (*SETUP_TOOLS, *RUN_TOOLS, *COUNCIL_TOOLS, *ACCOUNT_TOOLS, *SESSION_TOOLS, *MEMORY_TOOLS)
}
_ONE_SETUP_CALL = threading.Lock()  # They share the session's tokens. A run's tools must not wait for each other.


def call(session: Session, name: str, arguments: dict[str, Any], meta: Mapping[str, Any]) -> object:
    """Raises Question where a person's yes would let it go on."""
    tool, context = TOOLS[name], session.context
    if not tool.read_only:
        context.refuse_launched_worker()
        if any(adapter.is_called_by_worker(meta) for adapter in ADAPTERS.values()):
            raise OrreryError("A subagent cannot advance a run or change the setup.", "Report to your parent.")
    try:
        with _ONE_SETUP_CALL if tool in SETUP_TOOLS else nullcontext():
            return tool.call(session, arguments)
    except approvals.NeedsApprovalError as need:
        text = f"From now on in {context.abbreviate(need.workspace)}, may agents {'; '.join(map(str, need.rights))}?"
        if any(right.kind is approvals.Kind.CHECK for right in need.rights):
            text += f" {confinement.describe(context)}"
        raise Question(text, partial(approvals.grant, context, need.workspace, need.rights), need) from None
