"""Digests of code as it stands in memory."""

from sudmad_bench.support.fingerprints import fingerprint


def test_a_fingerprint_follows_all_that_a_function_refers_to():
    source = """
import functools, re, numpy as np
WEIGHTS, PATTERN = np.arange(3), re.compile("a+")
class Rule:
    limit = 4
    @property
    def twice(self): return 2 * self.limit
    @staticmethod
    def floor(): return 5
RULE = Rule()
RULE.extra = {"key": [6.0]}
@functools.cache
def helper(n, base=7): return helper(n - 1) if n else base
PART = functools.update_wrapper(functools.partial(max, 2.5), max)
def method(): return [WEIGHTS, PATTERN, RULE.UNUSED, PART, (lambda: helper(8))()]
UNUSED = 9
"""

    def of(text):
        exec(text, space := {"__name__": "notebook"})
        return fingerprint(space["method"])

    edits = ["(3)", "a+", "= 4", "2 *", "return 5", "6.0", "=7", "(8)", "2.5"]
    edited = [source.replace(old, "b+" if old == "a+" else old.translate(NEXT)) for old in edits]
    assert len({of(text) for text in [source, *edited]}) == len(edits) + 1
    assert of(source) == of("\n\n# Moved.\n" + source.replace("= 9", "= 10"))


NEXT = str.maketrans("2345678", "3456789")
