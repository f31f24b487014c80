"""Writes photos/: scikit-learn's two sample photos, cut into tiles that do not overlap."""

from itertools import product
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image

for name in ("china", "flower"):
    photo = Image.fromarray(load_sample_image(f"{name}.jpg"))
    Path("photos", name).mkdir(parents=True, exist_ok=True)
    for x, y in product(range(0, 640, 64), range(0, 384, 64)):
        photo.crop((x, y, x + 64, y + 64)).save(f"photos/{name}/{x}_{y}.png")
