from qstudy.report import Section, listed_in

COLLECTED = ["runs.csv"]


def sections(settings):
    return [Section("gates", "Gates")]


figures, tables = listed_in(sections)


def data_files(settings):
    return ["settings.json", *COLLECTED, "summary.csv", "comparisons.csv", "audit.json"]
