"""What a worker and Sol are given."""

import re
from itertools import islice
from string import Template

from orrery_engine.core.bodies import Body
from orrery_engine.core.context import Context
from orrery_engine.core.markdown import code_block
from orrery_engine.evidence.proof import Verdict
from orrery_engine.evidence.verdict import findings
from orrery_engine.runs.records import Checked, CheckResult, Corrected, ReviewKind, Run, Scoped, digest_of, verdicts
from orrery_engine.runs.site import diff_file, run_folder
from orrery_engine.runs.spec import Lane, as_markdown
from orrery_engine.setup.surface import current_surface

LONGEST_RELAYED_DIFF = 20_000  # A host turns a much longer tool result into a file.
LONGEST_LAUNCHED_DIFF = 300_000
LONGEST_FINDINGS = 12_000
_ROLE_TEXTS = {Body.TERRA: "routine", Body.ASTRA: "high", Body.SOL: "advisor", Body.LUNA: "luna"}


def tag(run: Run, kind: ReviewKind | None = None) -> str:
    """What an agent serves: the run's implementation, its plan, or a review of exactly these contents."""
    return f"{run.id}_{digest_of(run.contents)[:6] if kind == 'final' else 'plan' if kind else 'work'}"


def marker(run: Run, kind: ReviewKind | None = None) -> str:
    """A packet's first line, by which an agent's log shows that it was given that packet."""
    return f"orrery:{tag(run, kind)}"


def task_name(run: Run, kind: ReviewKind | None = None) -> str:
    """Codex encrypts the task itself, and takes each name only once."""
    words = [word[:12] for word in re.findall("[a-z0-9]+", run.spec.title.lower())[:4]]
    return "_".join([*words, tag(run, kind), str(len(run.events))])


def instructions_for(body: Body) -> str:
    return role_text(_ROLE_TEXTS[body])


def role_text(name: str) -> str:
    return current_surface().texts[f"roles/{name}.md"].partition("\n\n")[2]


def template(name: str) -> Template:
    return Template(current_surface().texts[f"packets/{name}.md"])


def worker_packet(context: Context, run: Run) -> str:
    history = _advice(run)
    if run.round > 1:
        checked, corrected = run.last(Checked), run.last(Corrected)
        history += [f"## Round {run.round}\nThe work is back with you; mend it in place. {_why_back(context, run)}"]
        if checked and checked.round == run.round - 1:
            history += [_result(each, 4000) for each in checked.results if each.exit_code != 0]
        if corrected and corrected.round == run.round - 1:
            history.append(corrected.message)
    is_app_thread = run.lane is Lane.LUNA and run.folder == run.workspace
    packet = _filled(
        "worker", run, history, marker=marker(run), folder="your worktree" if is_app_thread else run.folder
    )
    return f"{instructions_for(Body.LUNA)}\n{packet}" if is_app_thread else packet


def review_packet(context: Context, run: Run, kind: ReviewKind, longest_diff: int) -> str:
    names = {"marker": marker(run, kind), "folder": run.folder, "lane": run.lane, "reason": run.reason}
    scoped, checked = run.last(Scoped), run.last(Checked)
    if kind == "consult" or scoped is None or checked is None:
        return _filled("consult", run, [], **names)
    evidence = ["## Checks", *(_result(each, 1500) for each in checked.results)]
    flags = [*scoped.flags, *(f"the worker wrote {path}, which is not in the diff" for path in scoped.unseen_writes)]
    flags += [f"{path} also changed, and belongs to another run" for path in scoped.of_other_runs[:50]]
    if flags:
        evidence.append("## Look closely\n" + "\n".join(f"- {flag}" for flag in flags))
    path = diff_file(context, run.id, scoped.contents)
    for heading, file in (
        ("The change", path),
        (
            "Uncommitted edits to these files from before the run, which your verdict also covers",
            path.with_suffix(".earlier"),
        ),
    ):
        if size := file.stat().st_size:
            whole = code_block(file.read_text(encoding="utf-8"), "diff") if size <= longest_diff else None
            evidence.append(f"## {heading}\n{whole or f'It is too long for this message. Read all of {file}'}")
            longest_diff -= size if whole else 0
    return _filled("review", run, _advice(run), evidence="\n\n".join(evidence), **names)


def _filled(name: str, run: Run, history: list[str], **values: str) -> str:
    sections = "".join(f"\n{section}\n" for section in history)
    return template(name).substitute(values, specification=as_markdown(run.spec), history=sections).strip() + "\n"


def _advice(run: Run) -> list[str]:
    """The latest consult's findings, and those that are still open."""
    open_findings = [each for each in verdicts(run, "final") if each[0] is Verdict.FIX_FIRST]
    advice = []
    for heading, reviews in (("Sol on the plan", verdicts(run, "consult")), ("Sol's open findings", open_findings)):
        if reviews and (sol := reviews[-1][1].proof.observed) and (text := findings(sol.report)):
            advice.append(f"## {heading}\n{text[:LONGEST_FINDINGS]}")
    return advice


def _why_back(context: Context, run: Run) -> str:
    scoped = run.last(Scoped)
    if scoped and scoped.strays:
        kept = run_folder(context, run.id) / "before"
        strays = (
            f"{path} (the user's version is {kept / path})" if (kept / path).exists() else path
            for path in scoped.strays
        )
        return f"These are outside the scope; put them back exactly as they were: {', '.join(islice(strays, 100))}"
    return f"Reason: {run.sent_back}."


def _result(result: CheckResult, longest: int) -> str:
    tail = result.tail[-longest:]
    return f"`{result.command}` {result.ending}." + (f" Its output ends:\n{code_block(tail)}" if tail.strip() else "")
