"""What a table's cell holds, whatever form the table is printed in."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Printed:
    """`sign` is a footnote's mark. `detail` follows the text, or stands under it."""

    text: str
    bold: bool = False
    sign: str = ""
    detail: str = ""

    def in_line(self, escape: Callable[[str], str] = str, bold: str = "{}") -> str:
        """`bold` is a template for bold text."""
        text = (bold if self.bold else "{}").format(escape(self.text)) + self.sign
        return f"{text} {escape(self.detail)}" if self.detail else text
