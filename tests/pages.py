"""Checks of what a study leaves for people to read."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright


def open_in_browser(*paths):
    """The visible text of each page, which must load whole, alone and without complaint."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        requests, faults, texts = [], [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        for path in paths:
            page.goto(path.as_uri())
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            texts.append(page.inner_text("body"))
    assert not faults
    assert [url for url in requests if not url.startswith("data:")] == [p.as_uri() for p in paths]
    return texts


def compile_tables(paths, folder):
    """In a document of two columns, where each table must fit across the page."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    pages = [page for path in paths for page in path.read_text().split("\n\n")]
    assert pages
    body = "".join(f"\\begin{{table*}}\n{page}\n\\end{{table*}}\\clearpage\n" for page in pages)
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\textwidth=7in"
    (folder / "tables.tex").write_text(f"{head}\\begin{{document}}\n{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout, done.stdout
