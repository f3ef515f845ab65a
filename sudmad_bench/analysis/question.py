"""What an interval or a test is about. Importing this must stay cheap, for `--help`."""

from collections.abc import Sequence
from enum import StrEnum

from sudmad_bench.errors import unknown_name


class Question(StrEnum):
    """Whether a conclusion is about other authors like these, or about these texts alone."""

    NEW_AUTHORS = "new-authors"
    THESE_TEXTS = "these-texts"

    @classmethod
    def named(cls, name: str) -> "Question":
        """Return the question of this name, or raise an `InputError` that suggests one."""
        if name not in list(cls):
            raise unknown_name("question", str(name), cls)
        return cls(name)

    @property
    def subject(self) -> str:
        """The question's name as words, such as "new authors"."""
        return self.replace("-", " ")


Questions = Sequence[Question]
"""In order of preference: a board takes up the first that it can answer."""
USUAL = (Question.NEW_AUTHORS,)
