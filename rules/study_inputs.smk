# The files that a study's tables, figures and report are made from.

from qstudy.studies.contents import contents_of


def data_of(settings):
    return contents_of(settings["study"]["kind"]).data_files(settings)


def figures_of(settings):
    return contents_of(settings["study"]["kind"]).figures(settings)


def tables_of(settings):
    return contents_of(settings["study"]["kind"]).tables(settings)


def collected(wildcards):
    files = ["settings.json", *contents_of(STUDIES[wildcards.study].kind).COLLECTED]
    return [f"results/{wildcards.study}/{file}" for file in files]


def run_records(wildcards):
    study = STUDIES[wildcards.study]
    if study.kind == "manifold":
        pattern = f"{MANIFOLD_RUN}/manifold.json"
        return [pattern.format(study=wildcards.study, **run.columns) for run in study.runs]
    names = {"classify": "run", "trainability": "gradients"}
    paths = []
    for run in SETTINGS.runs(wildcards.study):
        folder = RUN.format(study=wildcards.study, **run._asdict())
        paths.append(f"{folder}/{names.get(study.kind, study.kind)}.json")
        if study.kind == "classify" and run.model in CIRCUITS and study.taken:
            paths.append(f"{folder}/entanglement.json")
    return paths


def study_circuits(wildcards):
    runs = SETTINGS.runs(wildcards.study)
    return list(dict.fromkeys(tuple(run[:3]) for run in runs if run.model in CIRCUITS))


def drawn_circuits(wildcards):
    """The report draws each circuit once, at the least width and the greatest depth."""
    study, circuits = STUDIES[wildcards.study], study_circuits(wildcards)
    return [each for each in circuits if each[1:] == (min(study.qubits), max(study.layers))]


def study_gate_lists(wildcards):
    return [circuit_file(circuit, "gates.json") for circuit in study_circuits(wildcards)]


def study_drawings(wildcards):
    return [circuit_file(circuit, "circuit.png") for circuit in drawn_circuits(wildcards)]


def study_data(wildcards):
    sources = [wildcards.study, *getattr(STUDIES[wildcards.study], "sources", [])]
    return [
        f"results/{study}/{name}" for study in sources for name in data_of(SETTINGS.resolved(study))
    ]


def study_figures(wildcards):
    names = figures_of(SETTINGS.resolved(wildcards.study))
    return [f"results/{wildcards.study}/figures/{name}.png" for name in names]


def caption(wildcards):
    captions = figures_of(SETTINGS.resolved(wildcards.study))
    return captions.get(wildcards.figure, "The mean over seeds, with its 95 % interval.")


def study_results(names):
    tables = [
        f"results/{name}/tables/{table}.tex"
        for name in names
        for table in tables_of(SETTINGS.resolved(name))
    ]
    sources = [source for name in names for source in getattr(STUDIES[name], "sources", [])]
    pages = expand("results/{study}/report.html", study=names)
    return pages + tables + (study_results(sources) if sources else [])


def list_reports():
    """The index is no rule's output, since it must not make a study run."""
    from qstudy.report.index import write_index

    pages = [Path(job.output.page) for job in workflow.dag.jobs if "page" in job.output.keys()]
    if pages := [page.resolve() for page in pages if page.exists()]:
        index = pages[0].parent.with_name("index.html")
        write_index(index, {name: study.kind for name, study in STUDIES.items()})
        print(*(f"Report: {page}" for page in pages), f"Index: {index}", sep="\n", file=sys.stderr)
