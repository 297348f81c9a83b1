import msgspec
import pytest

from orrery_engine.core.errors import OrreryError
from orrery_engine.setup.profile import Preferences
from orrery_engine.setup.validation import refuse_secrets_and_controls, to_profile
from tests.rig import Codex
from tests.setup.helpers import installer, suggested


def to_a_profile(home, client="codex", roles=None, workspace=None, **fields):
    known = suggested(client if "-web" not in client and client not in ("skills-only", "nano") else "codex")
    merged = {lane: pin | (roles or {}).get(lane, {}) for lane, pin in known.items()}
    wanted = msgspec.convert({"client": client, "scope": "project", "roles": merged, **fields}, Preferences)
    return to_profile(home.context, wanted, workspace or home.workspace)


@pytest.mark.parametrize(
    ("client", "launched", "minimum"),
    [("codex", True, "os-sandbox"), ("claude-code", True, "tool-allowlist"), ("cursor", False, "frontmatter-flag")],
)
def test_defaults(home, client, launched, minimum):
    profile = to_a_profile(home, client)
    assert [role.launch for role in profile.roles.by_lane().values()] == [False, False, launched]
    assert (profile.minimum_readonly, profile.app_task_lane.enabled) == (minimum, False)


def test_a_native_codex_advisor_is_not_sandboxed(home):
    assert to_a_profile(home, roles={"advisor": {"launch": False}}).minimum_readonly == "prompt-only"


def test_sol_on_another_host_gets_no_file_and_that_hosts_rules(home):
    sol = {"client": "codex", "model": "gpt-5.6-sol", "effort": "ultra"}
    profile = to_a_profile(home, "claude-code", {"advisor": sol})
    assert (list(profile.native_roles()), profile.minimum_readonly) == (["routine", "high"], "os-sandbox")


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"roles": {"high": {"effort": "banana"}}}, "does not know the effort"),
        ({"client": "gemini", "roles": {"high": {"effort": "high"}}}, "cannot bind an effort"),
        ({"client": "claude-code", "roles": {"high": {"model": "claude-opus-4-6"}}}, "silently lowers xhigh"),
        ({"client": "claude-code", "roles": {"high": {"model": "opus"}}}, "alias"),
        ({"client": "cursor", "roles": {"high": {"model": "inherit"}}}, "alias"),
        ({"client": "cursor", "roles": {"high": {"model": "m[effort=low]"}}}, "not a model id"),
        ({"roles": {"high": {"model": 'x" sandbox_mode = "none'}}}, "not a model id"),
        ({"roles": {"high": {"model": "x\nmodel"}}}, "control character"),
        ({"roles": {"high": {"model": "sk-" + "a" * 40}}}, "looks like a secret"),
        ({"roles": {"advisor": {"readonly": False}}}, "always read-only"),
        (
            {"roles": {"advisor": {"launch": False}}, "minimumReadonly": "os-sandbox"},
            "native Sol on Codex is prompt-only",
        ),
        ({"client": "kiro", "roles": {"high": {"launch": True}}}, "cannot launch Kiro"),
        ({"client": "claude-code", "appTaskLane": {"enabled": True}}, "no Luna lane"),
        ({"client": "chatgpt-web"}, "loads no role file"),
        ({"client": "skills-only"}, "cannot pin a model"),
        ({"client": "nano"}, "Choose one of codex"),
    ],
)
def test_refusals(home, asked, reason):
    with pytest.raises(OrreryError, match=reason):
        to_a_profile(home, **asked)


def test_the_real_codex_is_asked_which_efforts_a_model_takes(home):
    home.context = msgspec.structs.replace(home.context, env={"PATH": str(Codex.program().parent)})
    with pytest.raises(OrreryError, match=r"would fail to spawn gpt-5\.5 at max"):
        to_a_profile(home, roles={"high": {"model": "gpt-5.5", "effort": "max"}})
    assert not (home.path / ".codex").exists()


def test_the_home_folder_is_no_project(home):
    for folder in (home.path, home.path.parent):
        with pytest.raises(OrreryError, match="not a project"):
            to_a_profile(home, workspace=folder)


@pytest.mark.parametrize("key", ["apiKey", "API_KEY", "access-token", "clientSecret", "Password"])
def test_a_secret_is_refused_at_any_depth_and_never_repeated(key):
    with pytest.raises(OrreryError, match=key) as refusal:
        refuse_secrets_and_controls({"roles": [{"a": {key: "hunter2"}}]})
    assert "hunter2" not in str(refusal.value)


def test_a_model_that_is_nearly_one_of_the_hosts_gets_a_warning(home):
    home.context.env["PATH"] = str(Codex.program().parent)

    def doubts(model):
        return [text for text in installer(home, routine=model)().warnings if "does not list" in text]

    assert doubts("gpt-5.6-tera") == ["Codex does not list gpt-5.6-tera. Did you mean gpt-5.6-terra?"]
    assert doubts("gpt-5.6-terra") == doubts("our-gateway/coder") == []
