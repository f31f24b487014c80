"""The manual's snippets run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pages import compile_tables, open_in_browser
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.manifold.shapes import sphere
from qstudy.report.gallery import gallery
from qstudy.studies.config import validate
from workflows import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def snippets(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def test_the_python_page_runs():
    names = {}
    for snippet in snippets(DOCS / "python.md", "python"):
        exec(snippet, names)
    assert names["layer"].weights.grad.shape == (2, 4, 3)
    assert names["measured"].draws["concentratable"].shape == (200,)


def test_the_noise_page_runs():
    names = {}
    for snippet in snippets(DOCS / "noise.md", "python"):
        exec(snippet, names)
    assert names["layer"].weights.grad.abs().max() > 0
    assert 0.5 < names["overlaps"][0, 0] < 1


def test_the_circuit_page_runs(tmp_path):
    (file := tmp_path / "mine.py").write_text(*snippets(DOCS / "circuits.md", "python"))
    assert gate_list_of(parse_circuit({"file": file}), 3, 2).weight_count == 9


def test_the_gallery_is_current():
    assert gallery() in (DOCS / "circuits.md").read_text()


def test_the_manifold_page_runs():
    names = {"points": sphere(200).points, "new_points": sphere(30, 1).points}
    exec(*snippets(DOCS / "manifold.md", "python"), names)
    assert names["fit"].embedding_.shape == (200, 2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_configurations_are_valid(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = {"models": {}} | yaml.safe_load((ROOT / "config.yaml").read_text())
    usual = {"kind": "classify", "dataset": "fashion_mnist", "models": "qcnn", "front_end": "none"}
    for snippet in snippets(page, "yaml"):
        for name in re.findall(r"(?:path|file): ([\w.]+)", snippet):
            Path(name).write_text("def build(): ...") if "." in name else Path(name).mkdir()
        given = yaml.safe_load(snippet)
        if not given.keys() <= shipped.keys():  # keys of a study
            given = {"studies": {"own": usual | given}}
        config = validate({key: own | given.get(key, {}) for key, own in shipped.items()})
        assert all(own.keys() <= getattr(config, key).keys() for key, own in given.items())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_your_own_study_step_by_step(tmp_path):
    steps = re.findall(
        r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", (DOCS / "your-study.md").read_text(), re.S
    )
    # Labels that mean something in HTML, LaTeX or a spreadsheet.
    labels = ["<b>", "50%_a&b", "=1+1"]
    rename = (
        "import pandas as pd; t = pd.read_csv('wine.csv'); "
        f"t['target'] = t['target'].map(dict(enumerate({labels}))); t.to_csv('wine.csv')"
    )
    script = ""
    for file, language, text in steps:
        reader = f"cat > {file}" if file else "python"
        script += text if language == "sh" else f"{reader} <<'END'\n{text}END\n"
        script += f'python -c "{rename}"\n' * ("load_wine" in text)
    script = script.replace("seeds: [1, 2, 3]", "seeds: 1")  # for time
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "'<b>'" in done.stdout

    results = tmp_path / "wine/results"
    assert "'=1+1" in (results / "cultivars/classes.csv").read_text()
    runs = pd.read_csv(results / "device/runs.csv", index_col="metric")["value"]
    assert runs["agreement"] > 0.6
    compile_tables(results.glob("*/tables/*.tex"), tmp_path)
    pages = [
        results / name for name in ("index.html", "cultivars/report.html", "device/report.html")
    ]
    index, study, device = open_in_browser(*pages)
    assert study.splitlines()[2] in index
    assert (
        re.search(r"mine \(.*\) (was (significantly )?worse|tied with)", study)
        and "The features are the columns 'alcohol'" in study
    )
    assert all(label in study for label in labels)
    assert "predicted the same class as its exact simulation" in device
    sections = ["Scores", "What the controls show", "Classes", "Circuits", "Methods", "Provenance"]
    assert [line for line in study.splitlines() if line in sections] == 2 * sections
