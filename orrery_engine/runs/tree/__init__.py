"""What a git working tree holds, read without changing or running anything of the repository's."""
