"""Placing things along a strip that stands for a text."""


def ticks(size: int) -> list[int]:
    """1, and up to nine round numbers no greater than `size`."""
    rounded = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    step = next(step for step in rounded if size <= 9 * step)
    return sorted({1, *range(step, size + 1, step)})


def percent(part: float, whole: float) -> str:
    return f"{round(100 * part / whole, 3):g}%"
