"""The shipped studies, cut short, on real samples from a server on this machine."""

import json
import tarfile
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import qstudy
import yaml
from PIL import Image
from qstudy.core.hdf5 import load_arrays, open_arrays, read, read_rows
from qstudy.errors import QStudyError
from samples import sample_files, sample_folder, serving, sha256
from workflows import copy_project, edit, planned, snakemake

SHORT = {"seeds": 1, "skip": ["concentratable", "mutual_information", "bipartite_entropy"]}
LIMITS = {"train": 120, "validation": 30, "test": 30}


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path / "project")


def shorten(project, datasets, **studies):
    """Keep these studies, with two epochs on few rows, and with the given changes."""
    config = json.loads(json.dumps(yaml.safe_load((project / "config.yaml").read_text())))
    config["studies"] = {name: config["studies"][name] | own for name, own in studies.items()}
    for study in config["studies"].values():
        if study["kind"] == "classify":
            study |= SHORT | {"pretraining": {"epochs": 2}}
            study["split"]["limits"], study["training"]["epochs"] = dict(LIMITS), 2
    for name, own in datasets.items():
        config["datasets"][name] = config["datasets"].get(name, {}) | own
    (project / "config.yaml").write_text(yaml.safe_dump(config))


def repacked(kind, url):
    return {"source": url, "checksums": {n: sha256(path) for n, path in sample_files(kind).items()}}


def check_saved_models(project, study, dataset, only="*"):
    """Each model, loaded from its file alone, repeats its test scores from raw rows."""
    runs = sorted(project.glob(f"results/{study}/runs/{only}/*/seed1"))
    with open_arrays(project / f"results/_shared/datasets/{dataset}.h5") as file:
        for run in runs:
            test, inputs = load_arrays(run / "test.h5"), file["inputs"]
            is_text = inputs.dtype.kind == "O"
            raw = read(inputs)[test["rows"]] if is_text else read_rows(inputs, test["rows"])
            np.testing.assert_allclose(
                qstudy.load_model(run).scores(raw), test["scores"], atol=2e-3
            )
    return [run.parent.parent.name for run in runs], raw


def test_cifar10(project):
    with serving(sample_folder("cifar10")) as url:
        datasets = {"cifar10": repacked("cifar10", url)}
        shorten(project, datasets, cifar10={"models": ["qcnn"]})
        snakemake(project, "cifar10")
    models, images = check_saved_models(project, "cifar10", "cifar10")
    assert models == ["all_columns", "no_circuit", "qcnn", "qcnn.frozen", "qcnn.no_entanglement"]
    page = (project / "results/cifar10/report.html").read_text()
    assert "120 training, 30 validation and 30 test rows" in page
    assert "Each model against its controls" in page

    model = qstudy.load_model(project / "results/cifar10/runs/qcnn/q8_l2/seed1/model.h5")
    Image.fromarray(images[0]).convert("RGBA").save(picture := project / "new.png")
    np.testing.assert_array_equal(model.scores([picture]), model.scores(images[:1]))
    assert model.predict([Image.new("L", (99, 50))])[0] in model.classes
    for bad, message in [
        (images / 255, "from 0 to 255"),
        (images.transpose(0, 3, 1, 2), r"shape \(32, 32, 3\), got \(3, 32, 32\)"),
        ([project / "config.yaml"], "cannot read the image"),
        (picture, "in brackets"),
    ]:
        with pytest.raises(QStudyError, match=message):
            model.predict(bad)

    edit(project / "config.yaml", url, "http://127.0.0.1:1/another-mirror")
    assert not planned(project).keys() & {"fetch_file", "load_dataset", "train_model"}


def test_the_other_studies_with_a_joint_front_end(project, tmp_path):
    models = {"coco": "dilated_z", "mnist": "qcnn_z", "eeg": "dilated_qcnn"}
    with tarfile.open(next(sample_folder("eeg").iterdir())) as archive:
        archive.extractall(tmp_path / "eeg", filter="data")
    with (
        serving(sample_folder("coco")) as coco,
        serving(sample_folder("mnist")) as mnist,
        serving(tmp_path / "eeg") as eeg,
    ):
        datasets = {"coco": repacked("coco", coco), "mnist": {"source": mnist}}
        datasets["eeg"] = {"source": eeg, "subjects": 3}
        studies = {kind: {"models": [model], "controls": []} for kind, model in models.items()}
        shorten(project, datasets, **studies)
        snakemake(project, *(f"results/{kind}/runs.csv" for kind in models))
    for kind, model in models.items():
        runs = pd.read_csv(project / f"results/{kind}/runs.csv", index_col="metric")["value"]
        assert runs[["test_accuracy", "test_f1", "meyer_wallach"]].between(0, 1).all()
        assert check_saved_models(project, kind, kind)[0] == [model]


def test_fashion_mnist(project):
    with serving(sample_folder("fashion_mnist")) as url:
        studies = {"fashion_mnist": {}, "fashion_mnist_tuned": {}, "fashion_mnist_3": {}}
        studies["fashion_mnist_tuned"]["controls"] = ["logistic", "svm"]
        shorten(project, {"fashion_mnist": {"source": url}}, **studies)
        assert planned(project, "all")["train_front_end"] == 2
        three = "results/fashion_mnist_3/runs/strongly_entangling/q4_l4/seed1"
        snakemake(project, "results/fashion_mnist_tuned/tables/choices.tex", f"{three}/run.json")
    models, _ = check_saved_models(project, "fashion_mnist_tuned", "fashion_mnist")
    assert models == ["cnn", "logistic", "mlp", "strongly_entangling", "svm"]
    tuning = pd.read_csv(project / "results/fashion_mnist_tuned/tuning.csv")
    assert set(tuning.query("model != 'cnn'").groupby("model").size()) == {4}
    assert qstudy.load_model(project / three).classes.tolist() == ["T-shirt", "Dress", "Shirt"]
    assert json.loads((project / three / "run.json").read_text())["metrics"]["weights"] == 48 + 15


def test_a_wrong_checksum_stops_the_workflow_and_leaves_no_data(project, tmp_path):
    (tmp_path / "cifar-10-python.tar.gz").write_text("an error page")
    with serving(tmp_path) as url:
        shorten(project, {"cifar10": {"source": url}}, cifar10={})
        output = snakemake(project, "results/_shared/datasets/cifar10.h5", succeeds=False)
    assert "It is damaged or another file" in output
    assert "Traceback" not in output
    assert not [path for path in project.glob("results/_shared/**/*") if path.is_file()]


def test_sst2_with_the_real_encoder(project, tmp_path):
    small = tmp_path / "SST-2.zip"
    with ZipFile(sample_files("sst2")[small.name]) as whole, ZipFile(small, "w") as cut:
        for name, rows in {"SST-2/train.tsv": 500, "SST-2/dev.tsv": 40}.items():
            cut.writestr(name, b"".join(whole.read(name).splitlines(True)[:rows]))
    with serving(tmp_path) as url:
        models = {"models": ["enc_angle", "qattn_iqp", "attention"], "overrides": {}}
        shorten(
            project,
            {"sst2": {"source": url, "checksums": {small.name: sha256(small)}}},
            sst2=models | {"controls": ["logistic"]},
            trainability={"circuits": ["enc_angle"], "qubits": 8, "layers": 1},
            sentiment={"studies": ["sst2"]},
        )
        snakemake(project, "sentiment")
    check_saved_models(project, "sst2", "sst2", only="qattn_iqp")
    accuracy = pd.read_csv(project / "results/sst2/runs.csv", index_col=["metric", "model"])
    assert accuracy.loc[("test_accuracy", "logistic"), "value"] > 0.6
    assert "<td>9.76 [" in (project / "results/trainability/report.html").read_text()
    assert len([*project.glob("results/sentiment/figures/*.pdf")]) == 4

    edit(project / "config.yaml", "fit_on: all", "fit_on: all\n      whiten: true")
    jobs = planned(project, "sst2")
    assert (jobs["embed_texts"], jobs["extract_features"], jobs["train_model"]) == (0, 1, 4)
