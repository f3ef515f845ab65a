"""Progress on standard error: a line that is redrawn in a terminal, and plain lines in a log."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

from rich import progress as bars
from rich.console import Console, RenderableType
from rich.text import Text

from sudmad_bench.support.progress import Advance, watcher

QUIET_SECONDS = 2.0
FIRST_LINE_SECONDS, NEXT_LINE_SECONDS = 10.0, 30.0


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Show the stages that run within, once they have taken long. Print results after it."""
    display = _Display()
    token = watcher.set(display)
    try:
        is_terminal = display.console.file.isatty() and display.console.is_interactive
        with display.drawing() if is_terminal else display.logging():
            yield
    finally:
        watcher.reset(token)


class _Words(bars.ProgressColumn):
    """The column of text beside the bar."""

    def render(self, task: bars.Task) -> Text:
        """Return a stage's state as one line."""
        return Text(_words(task), no_wrap=True)


class _Display(bars.Progress):
    """Shows stages once the work has taken long enough to need it."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._said: set[str] = set()
        # Whatever else is written to standard error passes through this console, as it stands.
        console = Console(
            file=sys.stderr, stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        super().__init__(
            bars.BarColumn(15),
            _Words(),
            console=console,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )

    @contextlib.contextmanager
    def stage(self, title: str, total: int | None, hint: str) -> Iterator[Advance]:
        """Show a stage, unless it lies within another."""
        if self.tasks:  # A method may call `decompose` many times.
            yield lambda steps: None
            return
        task = self.add_task(title, total=total, hint=hint)
        try:
            yield lambda steps: self.advance(task, steps)
        finally:
            self.remove_task(task)

    def say_once(self, message: str) -> None:
        """Print a notice, unless it has been printed."""
        if message not in self._said:
            self._said.add(message)
            self.console.print(message)

    def get_renderables(self) -> Iterable[RenderableType]:
        """Return the bar, or nothing for the first moments."""
        is_due = self.tasks and time.monotonic() - self._began > QUIET_SECONDS
        return super().get_renderables() if is_due else [""]

    @contextlib.contextmanager
    def drawing(self) -> Iterator[None]:
        """Redraw the bar in a terminal within."""
        with self:
            self.console.show_cursor()  # Or Ctrl-Z or a kill would leave it hidden.
            yield

    @contextlib.contextmanager
    def logging(self) -> Iterator[None]:
        """Write a plain line now and then within."""
        finished, log = threading.Event(), self.console.file

        def write_lines() -> None:
            wait = FIRST_LINE_SECONDS
            while not finished.wait(wait):
                for task in self.tasks:
                    log.write(f"{_words(task)}\n")
                    log.flush()
                    wait = NEXT_LINE_SECONDS

        writer = threading.Thread(target=write_lines, daemon=True)
        writer.start()
        try:
            yield
        finally:
            finished.set()
            writer.join()


def _words(task: bars.Task) -> str:
    """Return a stage's title, steps and times in words."""
    done = "" if task.total is None else f"{task.completed:,.0f} of {task.total:,.0f} in "
    left = f", about {_clock(task.time_remaining)} left" if task.time_remaining else ""
    hint = f" ({task.fields['hint']})" if task.fields["hint"] and not task.completed else ""
    return f"{task.description}: {done}{_clock(task.elapsed or 0)}{left}{hint}"


def _clock(seconds: float) -> timedelta:
    """Return whole seconds in a form that prints as hours, minutes and seconds."""
    return timedelta(seconds=int(seconds))
