import gc
import os

# Test workers already fill the cores; the tests of threads ask for theirs.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, Phase, settings

gc.set_threshold(100_000)  # the libraries hold millions of objects, which are slow to scan

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a circuit takes many minutes
    max_examples=int(os.environ.get("QSTUDY_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def double_precision():
    """`default.mixed` rounds some of its matrices to PyTorch's default precision."""
    import torch  # most tests do without it

    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)
