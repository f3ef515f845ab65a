"""Made-up problems to train on, and a method whose answer shows what it learnt from."""

import json

from plugin_files import write

LEARNER = '''
import os, time
import sudmad_bench as sb

class Cut:
    def __init__(self, at):
        self.at = at

class Learner(sb.TrainedDecomposer):
    """Cuts where its examples do, on average."""

    name = "learner"
    estimates_count = True
    fault: str = ""

    def train(self, examples, seed):
        with open(os.path.join(os.path.dirname(__file__), "trainings.log"), "a") as log:
            print(self.fault, len(examples), file=log)
        if self.fault == "hang":
            time.sleep(600)
        if self.fault == "decline":
            raise sb.Unsupported("It needs names.")
        if self.fault == "unpicklable":
            return (n for n in ())
        cuts = [(example.labels == example.labels[0]).sum() for example in examples]
        return Cut(int(int(sum(cuts)) / len(cuts) / (self.fault != "raise")))

    def predict(self, model, problem, seed):
        labels = [int(at >= model.at) for at in range(len(problem.sentences))]
        return sb.Decomposition(labels, diagnostics={"threads": os.getenv("MKL_NUM_THREADS")})

@sb.hookimpl
def sudmad_decomposers():
    return [Learner]
'''


def write_problem(folder, number, sentences, changes):
    write(folder / f"problem-{number}.txt", "\n".join(sentences))
    truth = {"authors": 2, "changes": changes}
    write(folder / f"truth-problem-{number}.json", json.dumps(truth))


def write_levels(folder, count, **cuts):
    """In PAN's layout: for each level, problems of eight sentences that change at its cut."""
    for level, cut in cuts.items():
        for number in range(1, count + 1):
            sentences = [f"Line {at} of {folder.name}, {level} {number}." for at in range(8)]
            write_problem(folder / level, number, sentences, [int(at == cut) for at in range(1, 8)])
    return folder
