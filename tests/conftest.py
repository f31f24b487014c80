import os

# Test workers already fill the cores; the tests of threads ask for theirs.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import HealthCheck, Phase, settings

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
