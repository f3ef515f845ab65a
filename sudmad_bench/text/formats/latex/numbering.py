"""The numbers that LaTeX's standard classes give to sections, figures, equations and theorems."""

from collections import Counter
from string import ascii_uppercase

_DEEPEST = 5


class Numbering:
    """Counts what is numbered, so that a reference to a label reads as it would print."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.within = {
            **dict.fromkeys(("section", "figure", "table", "equation"), "chapter"),
            "subsection": "section",
            "subsubsection": "subsection",
        }
        self.theorems: dict[str, tuple[str, str]] = {}
        """The counter and the printed name of each kind of theorem."""
        self.labels: dict[str, tuple[str, str]] = {}
        """The printed name and number of what each label marks."""
        self.current = ("", "")
        self._lettered = ""
        self._stepped_in: dict[str, str] = {}

    def step(self, counter: str, name: str = "") -> None:
        """Count one more, which the next label will mark."""
        prefix = self._prefix(counter)
        if self._stepped_in.setdefault(counter, prefix) != prefix:
            self.counts[counter], self._stepped_in[counter] = 0, prefix
        self.counts[counter] += 1
        name = name or counter.removeprefix("sub").removeprefix("sub").title()
        self.current = name, prefix + self._own(counter)

    def step_part(self, counter: str) -> None:
        """Count one more part, such as a subfigure, of what `counter` will count next."""
        self.step(counter)
        self.counts[counter] -= 1
        name, number = self.current
        self.counts[name + number] += 1
        self.current = name, number + ascii_uppercase[(self.counts[name + number] - 1) % 26].lower()

    def begin_appendix(self) -> None:
        """Letter the chapters from here on, or the sections if there are none."""
        self._lettered = "chapter" if self.counts["chapter"] else "section"
        self.counts[self._lettered] = 0

    def reference(self, command: str, keys: str) -> str:
        """What a command prints for some labels. A label that is not defined prints nothing."""
        found = [self.labels[key] for key in map(str.strip, keys.split(",")) if key in self.labels]
        numbers = " and ".join(
            f"({number})" if command == "\\eqref" else number for _, number in found
        )
        is_named = command.lower() in ("\\autoref", "\\cref")
        return f"{found[0][0]} {numbers}" if found and is_named else numbers

    def _prefix(self, counter: str) -> str:
        """The numbers of the divisions that a counter restarts in, each with its point."""
        prefix = ""
        for _ in range(_DEEPEST):
            counter = self.within.get(counter, "")
            if self.counts[counter]:
                prefix = f"{self._own(counter)}.{prefix}"
        return prefix

    def _own(self, counter: str) -> str:
        """A counter's own number or letter."""
        count = self.counts[counter]
        return ascii_uppercase[(count - 1) % 26] if counter == self._lettered else str(count)
