import os
from datetime import timedelta

from tests.support import write_rows


def add_chat(home, session, title="Hello", folder="shop", minutes_ago=0):
    """All in one folder of logs, whatever their working folder."""
    log = home.path / ".claude/projects/-home-dev-shop" / f"{session}.jsonl"
    write_rows(log, [{"type": "user", "message": {"content": title}, "cwd": f"{home.path}/{folder}"}])
    moment = (home.context.now() - timedelta(minutes=minutes_ago)).timestamp()
    os.utime(log, (moment, moment))
    return log
