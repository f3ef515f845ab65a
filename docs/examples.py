"""Runs the examples of a page of the manual, and pastes in what they print.

The examples of a page share one folder, and are taken in order:

- In a `console` block, each line that starts with `$ ` is a command. A backslash continues it.
- A block with `title="NAME"` is saved as that file, or edits it if the block is a `diff`.
- A comment such as `<!-- $ COMMAND -->` is run without being shown.
"""

import re
from collections.abc import Callable
from pathlib import Path

EXAMPLE = re.compile(
    r'^```(?P<language>\w+)(?: title="(?P<file>.+?)")?\n(?P<code>.*?)^```$'
    r"|^<!-- \$ (?P<hidden>.+?) -->$",
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)


def with_outputs(page: str, folder: Path, run: Callable[[str], str]) -> str:
    """Return a page with each command followed by what `run` returns for it."""

    def carry_out(example: re.Match[str]) -> str:
        if example["hidden"]:
            run(example["hidden"])
        elif example["file"]:
            save(folder / example["file"], example["code"], example["language"] == "diff")
        elif example["language"] == "console":
            shown = (f"$ {each}\n{run(each)}".rstrip() for each in COMMAND.findall(example["code"]))
            lines = "\n".join(shown).splitlines()
            return "\n".join(["```console", *map(str.rstrip, lines), "```"])
        return example[0]

    return EXAMPLE.sub(carry_out, page)


def save(file: Path, code: str, is_diff: bool) -> None:
    """Write a file, or replace the lines that a diff removes with those that it adds."""
    if is_diff:
        lines, before = code.splitlines(keepends=True), file.read_text("utf-8")
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        if before.count(old) != 1:
            raise ValueError(f"{file.name} does not have these lines once:\n{old}")
        code = before.replace(old, new)
    file.write_text(code, "utf-8")
