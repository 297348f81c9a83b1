"""Luna's worktree and its one thread."""

import os
from pathlib import Path

from orrery_engine.core.context import Context, up_to_git_root
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.launches import launches_for
from orrery_engine.runs.finding import Finder
from orrery_engine.runs.progress import record
from orrery_engine.runs.records import Placed, Run
from orrery_engine.runs.site import Site
from orrery_engine.runs.tree.git import Git


def make_worktree(context: Context, run: Run) -> Run:
    folder = context.private_folder("worktrees").resolve() / run.id
    site = Site(context, run)
    if not folder.exists():
        site.git("worktree", "add", "--quiet", "-b", f"orrery/{run.id}", str(folder), site.opening.heads[""])
    return record(context, run, Placed(at=context.now(), folder=str(folder)))


def adopt_thread(context: Context, run: Run, thread_id: str | None) -> tuple[Run, str | None]:
    """Gives the app's thread that must be proven. Orrery knows a thread that it launched without being told."""
    if placed := run.last(Placed):
        if thread_id not in (None, placed.thread, *(launch.id for launch in launches_for(context, run.id))):
            raise OrreryError(f"{thread_id} is not Luna's thread for {run.id}.", "Send corrections to the same thread.")
        return run, placed.thread
    thread = Finder(context, run, run.worker).observed(thread_id) if thread_id else None
    if thread is None or thread.native:
        cause = (
            f"No thread has the id {thread_id}; a clientThreadId is not one." if thread_id else "No thread is named."
        )
        raise OrreryError(cause, "Find the thread's id with list_threads and pass it as workerId, or use launch_run.")
    if thread.started is None or thread.started < run.opened:
        raise OrreryError(f"The thread {thread.id} began before the run.", "Create a new one with the packet.")
    folder = up_to_git_root(Path(os.path.realpath(thread.workspace or run.workspace)))[-1]
    is_linked = (folder / ".git").is_file() and str(folder) != run.workspace
    if not is_linked or Git(context, folder).common_folder() != Git(context, Path(run.workspace)).common_folder():
        cause = f"The thread {thread.id} works in {folder}, which is not a worktree of its own of this repository."
        raise OrreryError(cause, "Create the thread in a new worktree.")
    return record(context, run, Placed(at=context.now(), folder=str(folder), thread=thread.id)), thread.id
