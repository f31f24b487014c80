import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def test_the_python_page_runs():
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.S):
        exec(snippet, names)
    assert names["layer"].weights.grad.shape == (2, 4, 3)
    assert names["measured"].draws["concentratable"].shape == (200,)
