import pytest

from orrery_engine.hosts.shell import shell_writes


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("echo hi > a.txt", ["a.txt"]),
        ("echo hi>>'my notes.txt'", ["my notes.txt"]),
        ("pytest 2> errors.log", ["errors.log"]),
        ("cat <<'EOF' > a.py\nif a > b: pass\nrm x\nEOF", ["a.py"]),
        ("pytest | tee report.txt", ["report.txt"]),
        ("sed -i 's/a/b/' cart.py", ["cart.py"]),
        ("cd src && rm -f old.py", ["src/old.py"]),
        ("LANG=C sudo touch a; cp a b", ["a", "b"]),
        ("for f in src/*.py; do sed -i s/1/2/ $f; done", ["$f"]),
        ("git -C . stash && patch -p1 < fix.diff", ["git stash", "a patch"]),
        ("bash -c 'echo x > a'", ["a"]),
        ("(cd /tmp && ls); echo x > a.py", ["a.py"]),
        ("git commit -m 'a > b'", ["git commit"]),
        ("echo hi > /tmp/shop/a.txt", ["/tmp/shop/a.txt"]),
    ],
)
def test_plain_writes_are_seen(command, written):
    assert shell_writes(command, "/tmp/shop") == written


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q 2>&1 | tail",
        "ls missing 2>/dev/null >&2",
        "rg 'def total.*->' src",
        'python -c "print(1 > 0)"',
        "awk '$1 > 3' data.txt",
        "python - <<EOF\nprint(1 > 0)\nEOF",
        "git diff HEAD~1 > /tmp/review.diff",
        "cd /tmp && mkdir scratch",
        'git diff > "$TMPDIR/a"',
        "[[ 2 > 1 ]] && echo $((2 > 1))",
        "sed -n 1,20p cart.py  # then a > b",
        "git log --grep rm --oneline",
        "cp -r . /tmp && mkdir -m 700 /tmp/x",
        'out=$(mktemp -d); git diff > "$out/a"; rm -r $out',
        "git stash list; git apply --check a.diff; git -C /tmp/copy checkout main",
        "grep -rn touch src",
        "tee /dev/null < input.txt",
    ],
)
def test_reading_is_no_write(command):
    assert shell_writes(command, "/tmp/shop") == []
