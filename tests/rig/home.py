"""A throwaway home folder with a git workspace in it."""

import subprocess


def make_home(root, files=None):
    """Returns (home, workspace) under `root`, with `files` committed."""
    home = root.resolve() / "home" / "dev"
    workspace = home / "shop"
    for name, text in (files or {"README.md": "# Shop\n"}).items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.invalid\n")
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=workspace, env=bare_environment(home), check=True, timeout=30)
    return home, workspace


def bare_environment(home):
    return {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
