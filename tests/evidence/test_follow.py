"""The follower, with the system's real file watching."""

import shutil
import threading
import time
from contextlib import closing, suppress
from sqlite3 import Error

import pytest
import watchfiles

from orrery_engine.evidence.board import Board, Viewport
from orrery_engine.evidence.follow import Follower
from orrery_engine.evidence.lanes import LaneFilter
from orrery_engine.hosts import HOSTS
from tests.support import append


class Following:
    def __init__(self, home):
        self.pulses, self.stop = [], threading.Event()
        follower = Follower(home.context, home.workspace, self.pulses.append)
        self._thread = threading.Thread(target=follower.run, args=(lambda: not self.stop.is_set(),))
        self._thread.start()

    def close(self):
        self.stop.set()
        self._thread.join()

    def wait_for(self, expected):
        """Well before the sweep that would find a change that the watcher missed."""
        deadline, seen = time.monotonic() + 15, None
        while seen != expected and time.monotonic() < deadline:
            time.sleep(0.02)
            if self.pulses and self.pulses[-1].ready:
                with suppress(Error), closing(Board(self.pulses[-1].index)) as board:
                    seen = {lane.id: lane.status for lane in board.page(LaneFilter(), Viewport()).lanes}
        assert seen == expected


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_folder_that_appears_later_goes_and_comes_back(home, host):
    with closing(Following(home)) as following:
        for _ in range(2):
            following.wait_for({})
            worker = home.add(f"{host}/faithful", pinned=True)
            following.wait_for({worker.id: "proven"})
            shutil.rmtree(HOSTS[host].home(home.context))


def test_growth_new_folders_and_role_files_behind_a_link(home):
    (home.path / "dotfiles/projects").mkdir(parents=True)
    (home.path / ".claude").symlink_to(home.path / "dotfiles")
    with closing(Following(home)) as following:
        following.wait_for({})
        worker = home.add("claude-code/faithful")
        following.wait_for({worker.id: "unpinned"})
        home.add_role("claude-code", worker.pin.role, worker.pin.model)
        following.wait_for({worker.id: "proven"})
        append(worker.log, "{broken\n")
        following.wait_for({worker.id: "unobservable"})
        assert following.pulses[-1].pins["terra"]["claude-code"].model == worker.pin.model


def test_the_index_may_be_deleted_at_any_time(home):
    worker = home.add("codex/faithful", pinned=True)
    with closing(Following(home)) as following:
        following.wait_for({worker.id: "proven"})
        shutil.rmtree(home.context.state)
        following.wait_for({worker.id: "proven"})
        assert following.pulses[-1].generation == 2


def test_it_polls_and_says_so_where_the_system_refuses_to_watch(home, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    worker = home.add("codex/faithful", pinned=True)
    with closing(Following(home)) as following:
        following.wait_for({worker.id: "proven"})
        worker.log.unlink()
        following.wait_for({})
        assert following.pulses[-1].polling


def test_a_log_folder_that_is_made_again_at_once_is_still_watched(home):
    first = home.add("codex/faithful", pinned=True)
    with closing(Following(home)) as following:
        following.wait_for({first.id: "proven"})
        shutil.rmtree(home.path / ".codex/sessions")
        (home.path / ".codex/sessions").mkdir()
        following.wait_for({})
        following.wait_for({home.add("codex/spawn-v1").id: "proven"})
