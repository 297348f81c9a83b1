import json
import os

import pytest
from backports import zstd

from orrery_engine.accounts.choosing import within
from orrery_engine.accounts.managing import add_account, create_sandbox
from orrery_engine.core.errors import OrreryError
from orrery_engine.evidence.launches import Launched, note_launch
from orrery_engine.hosts.conversations import CONVERSATIONS
from orrery_engine.mcp.session import Session
from orrery_engine.mcp.tools import call
from orrery_engine.sessions.listing import choose, conversations, short_ids, titled
from tests.sessions.logs import add_chat
from tests.support import append, replace_in


def here(home):
    return titled(conversations(home.context, str(home.workspace)))


@pytest.mark.parametrize("host", CONVERSATIONS)
def test_a_chat_is_listed_but_no_worker_and_nothing_that_orrery_launched(home, host):
    home.add(f"{host}/faithful")
    chat = home.add(f"{host}/headless")
    assert {each.id: each.title for each in here(home)}[chat.id] == "Start."
    launch = Launched(host=host, id=chat.id, owner="run", role="orrery-advisor", title="", model=None, effort=None)
    note_launch(home.context, launch)
    assert not {chat.id, home.add(f"{host}/faithful").id} & {each.id for each in here(home)}


def test_the_logged_folder_decides_and_the_latest_comes_first(home):
    (home.path / "link").symlink_to(home.workspace)
    for age, (name, folder) in enumerate({"a": "shop/src", "b": "shop-src", "c": "link", "d": "shop"}.items()):
        add_chat(home, name, folder=folder, minutes_ago=age)
    assert [(each.index, each.id) for each in here(home)] == [(1, "a"), (2, "c"), (3, "d")]
    assert choose(home.context, here(home), "b").folder == str(home.path / "shop-src")


def test_rough_logs_are_passed_over_and_titles_stay_text(home):
    log = add_chat(home, "a", "\x1b[2Jone\ntwo" + "x" * 999)
    append(log, '{"torn-title"')
    add_chat(home, "--dangerously-skip-permissions")
    add_chat(home, "nul", folder="shop/\0")
    os.mkfifo(log.with_name("pipe.jsonl"))
    log.with_name("noise.jsonl").write_bytes(b'\xff"cwd"\n["cwd"]\n{"cwd": 1}')
    [found] = here(home)
    assert (found.title[:11], len(found.title)) == ("␛[2Jone two", 120)
    append(log, '\n{"type":"custom-title","customTitle":"Named"}\n{"type":"ai-title","aiTitle":"Guessed"}\n')
    assert here(home)[0].title == "Named"


def test_a_compressed_log_is_listed(home):
    log = home.add("codex/headless").log
    log.with_suffix(".jsonl.zst").write_bytes(zstd.compress(log.read_bytes()))
    log.rename(log.with_name("rollout-damaged.jsonl.zst"))
    assert [each.title for each in here(home)] == ["Start."]


def test_choosing(home):
    for age, name in enumerate(("01234567-aa", "01234567-ab", "f1234567-aa")):
        add_chat(home, name, minutes_ago=age)
    found = here(home)
    assert list(short_ids(found).values()) == ["01234567-aa", "01234567-ab", "f1234567"]
    assert [choose(home.context, found, choice).index for choice in ("2", "f", "01234567-aa")] == [2, 3, 1]
    for choice, reason in {
        "0": "no number",
        "4": "no number",
        "01234567": "fits",
        "": "No conv",
        "²": "No conv",
    }.items():
        with pytest.raises(OrreryError, match=reason):
            choose(home.context, found, choice)


def test_the_command_and_the_tool_agree_and_store_only_a_cache(home):
    add_chat(home, "a", "A secret plan")
    [printed] = json.loads(home.run("sessions", "--json").stdout)
    [told] = call(Session(home.context), "orrery_sessions", {"workspace": str(home.workspace)}, {}).sessions
    assert (printed["id"], printed["title"]) == (told.id, told.title) == ("a", "A secret plan")
    assert [path.name for path in home.context.state.iterdir()] == ["index"]
    create_sandbox(home.context, "apart", sessions="isolated")
    assert "No conversation" in home.run("sessions", "-e", "apart").stdout


@pytest.mark.parametrize("host", CONVERSATIONS)
def test_an_account_and_a_sharing_sandbox_see_origins_conversations(home, host):
    chat = home.add(f"{host}/headless")
    add_account(home.context, host, "work")
    create_sandbox(home.context, "shared")
    create_sandbox(home.context, "apart", sessions="isolated")
    places = [("work", None), (None, "shared"), ("work", "shared"), (None, "apart")]
    seen = [[each.id for each in conversations(within(home.context, host, *place), None)] for place in places]
    assert seen == [[chat.id]] * 3 + [[]]


def test_what_is_kept_of_a_log_is_no_text_and_yields_to_the_log(home):
    chat = home.add("codex/headless")
    assert [each.id for each in here(home)] == [chat.id]
    [kept] = home.context.state.glob("index/*.chats")
    assert b"Start." not in kept.read_bytes()
    kept.write_bytes(b"damaged")
    assert [each.id for each in here(home)] == [chat.id]
    replace_in(chat.log, str(home.workspace), "/elsewhere")
    assert (here(home), [each.folder for each in conversations(home.context, None)]) == ([], ["/elsewhere"])


def test_a_gemini_chat_follows_the_file_that_names_its_folder(home):
    home.add("gemini/headless")
    assert len(here(home)) == 1
    next(home.path.rglob(".project_root")).write_text("/elsewhere")
    assert here(home) == []
