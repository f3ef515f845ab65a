"""All orchestration: what the commands and the public functions of `sudmad_bench` both call."""


def __getattr__(name):  # type: ignore  # TEMPORARY: delete once nothing says `api.NAME`.
    from importlib import import_module

    homes = {
        "running": "run rescore train",
        "results": "leaderboard compare problem query",
        "review": "verify cite export_problems import_predictions",
        "tables": "table ablation",
        "mistakes": "trial_sentences wrong_passages",
    }
    for home, names in homes.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    if name == "Experiment":
        return import_module("sudmad_bench.experiment.definition").Experiment
    raise AttributeError(name)
