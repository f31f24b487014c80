"""Studies whose records come from small real learners, with no workflow."""

import json

import numpy as np
from qstudy.core.hdf5 import save_arrays
from qstudy.core.records import write_audit_entries, write_record
from qstudy.studies import reporting
from qstudy.studies.contents import contents_of
from qstudy.studies.results import load_results
from qstudy.tasks import task_for

TRAINING = {
    **{
        "epochs": 5,
        "patience": 5,
        "monitor": "score",
        "batch_size": 8,
        "learning_rate": [0.01, 0.1],
    },
    **{"weight_decay": 0, "kernel_penalty": 0, "dropout": 0, "plateau": None},
    **{"circuit_start": "normal", "circuit_learning_rate": 0.01},
}


def settings_of(models, controls=None, kind="classify", quantum=None, **study):
    quantum = [*(controls or {})] if quantum is None else quantum
    usual = {
        **{"kind": kind, "dataset": "digits", "models": [*models], "seeds": [1], "overrides": {}},
        **{
            "split": {"classes": [], "limits": {"train": None}},
            "features": {},
            "front_end": "none",
        },
        **{"training": TRAINING, "simulator": "qstudy", "precision": "float32"},
        **{"qubits": [4], "layers": [1]},
    }
    kinds = {
        model: {"kind": "mlp", "is_quantum": model in quantum, "has_epochs": True}
        for model in models
    }
    return {
        **{"study": usual | study, "circuits": {}, "dataset": {"kind": "digits"}},
        **{"controls": controls or {}, "model_kinds": kinds},
    }


def write_run(
    folder, run, rows, targets, outputs, pool=None, score=None, names=None, positive=None, **metrics
):
    """A run that was tested on `rows`, which are drawn from `pool` rows or else are fixed."""
    task = task_for("classify" if outputs.shape[1] > 1 else "regress")
    task = task.with_positive(positive)
    score, scores = score or task.default_score(targets), task.test_scores(targets, outputs)
    found = {f"test_{name}": value for name, value in scores.items()}
    record = {
        "metrics": found | {f"validation_{score}": scores[score], "weights": 9} | metrics,
        "score": score,
        "description": "a stand-in",
        "settings": {},
        "rows": {"train": 100, "validation": 20, "test": len(rows)},
        "split": {
            **{"test_rows": "resampled" if pool else "fixed", "unit": "rows"},
            **{"pool": pool or 1000, "test": len(rows), "description": "Rows were drawn."},
            "positive": positive,
        },
        "test": {
            **{"row": rows.tolist(), task.target: targets.tolist()},
            "prediction": task.predict(outputs).tolist(),
        },
        "history": {
            **{"epoch": [1, 2], "train_loss": [1, 0.5]},
            f"validation_{score}": [0.9 * scores[score], scores[score]],
        },
        "tuning": [{"layers": n, f"validation_{score}": n / 4, "chosen": n == 2} for n in (1, 2)],
    }
    if task.target == "label":
        record["classes"] = names or [f"class {label}" for label in range(outputs.shape[1])]
        counts = np.bincount(targets, minlength=outputs.shape[1]).tolist()
        record["class_counts"] = {"train": counts, "test": counts}
    run = {"qubits": 4, "layers": 1} | run
    own = folder / "runs" / "-".join(map(str, run.values()))
    write_record(own / "run.json", run, record)
    save_arrays(own / "test.h5", {"rows": rows, task.targets: targets, "scores": outputs})
    return own / "run.json"


def noisy_runs(folder, skills, seeds=3, rows=200, shares=(0.5, 0.5), pool=1000, run=None, **more):
    """Each model's outputs are the truth times its skill, plus noise. No shares: regression."""
    paths = []
    for place, (model, skill) in enumerate(skills.items()):
        for seed in range(1, seeds + 1):
            noise = np.random.default_rng([seed, place, *map(ord, str(run))])
            if shares:
                targets = np.repeat(
                    range(len(shares)), np.round(rows * np.array(shares)).astype(int)
                )
                truth = np.eye(len(shares), dtype="float32")[targets]
                outputs = skill * truth + noise.standard_normal(truth.shape, "float32")
                outputs = outputs if skill else truth * 0 + truth[0]
            else:
                targets = np.linspace(100, 200, rows)
                outputs = targets[:, None] + noise.normal(0, 20 / skill, (rows, 1))
            tested = np.arange(len(targets))
            if pool:
                tested = np.random.default_rng(seed).permutation(pool)[tested]
            key = {"model": model, "seed": seed} | (run or {})
            paths.append(write_run(folder, key, tested, targets, outputs, pool, **more))
    return paths


def tabulate(folder, settings, records):
    """The steps up to the CSV files."""
    (folder / "settings.json").write_text(json.dumps(settings))
    write_audit_entries(folder / "audit.json", [])
    reporting.collect_tables(folder, records)
    reporting.compare_models(folder)
    return load_results(folder)


def finish(folder, records, drawings=None):
    """The steps after `compare_models`. Returns the page."""
    settings = load_results(folder).settings
    contents = contents_of(settings["study"]["kind"])
    steps = {
        "mcnemar.csv": reporting.compare_predictions,
        "changes.csv": reporting.compare_features,
        "fits.csv": reporting.fit_outputs,
    }
    for file in steps.keys() & contents.data_files(settings):
        steps[file](folder)
    for name in contents.figures(settings):
        reporting.plot_figure(folder, name)
    for name in contents.tables(settings):
        reporting.write_table(folder, name)
    reporting.write_report(folder, records, drawings or {})
    return (folder / "report.html").read_text()
