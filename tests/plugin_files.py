"""Writing one-file plugins."""

import os
import textwrap

_METHOD = """
class {title}(sb.Decomposer):
    name = "{name}"
{members}
    def decompose(self, problem, seed):
{body}
        return [int(index >= cut) for index in range(len(problem.sentences))]
"""
_HOOK = "\n@sb.hookimpl\ndef {hook}():\n    return [{classes}]\n"


def write_methods(path, top="", members="", **bodies):
    """A method for each body, which sets `cut`: the sentence at which the author changes."""
    classes = (
        _METHOD.format(
            title=name.title(),
            name=name,
            members=textwrap.indent(members, " " * 4),
            body=textwrap.indent(body, " " * 8),
        )
        for name, body in bodies.items()
    )
    hook = _HOOK.format(hook="sudmad_decomposers", classes=", ".join(map(str.title, bodies)))
    return write(path, f"import sudmad_bench as sb\n{top}\n{''.join(classes)}{hook}")


def write_metric(path, formula, best=1.0, worst=0.0):
    return write(
        path,
        "import sudmad_bench as sb\n"
        "class Own(sb.Metric):\n"
        f"    name, best, worst = 'own', {best}, {worst}\n"
        f"    def score(self, truth, predicted): return {formula}\n"
        + _HOOK.format(hook="sudmad_metrics", classes="Own"),
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def set_cut(path, cut):
    """With the length and the time of the file as they were, as in a quick edit."""
    before = path.stat() if path.exists() else None
    write(path, f"CUT = {cut}" if path.suffix == ".py" else str(cut))
    if before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
