"""Times the conversion of a tall and of a wide table with as many cells. Usage: tables.py"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qstudy.config.own_data import Table
from qstudy.data.converting import convert

SHAPES = (100_000, 20), (100, 20_000)


def seconds(folder: Path, shape: tuple[int, int], cells: str) -> float:
    random, path = np.random.default_rng(0), folder / "table.csv"
    values: NDArray[Any]
    if cells == "categories":
        values = random.choice(["AA", "AG", "GG"], shape)
    else:
        values = np.char.mod("%.4f", random.normal(size=shape))
    labels = random.choice(["well", "ill"], shape[0])
    header = [*(f"c{number}" for number in range(shape[1])), "y"]
    text = "\n".join(map(";".join, [header, *np.column_stack([values, labels]).tolist()]))
    path.write_text(text.replace(".", ",") if cells == "decimal commas" else text)
    began = time.perf_counter()
    convert(Table(kind="table", path=path, label="y"), {}, folder / "table.h5")
    return time.perf_counter() - began


def main() -> None:
    print("| Cells | 100,000 x 20 | 100 x 20,000 | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        seconds(Path(folder), (100, 20), "numbers")  # for the imports
        for cells in ("numbers", "decimal commas", "categories"):
            tall, wide = (seconds(Path(folder), shape, cells) for shape in SHAPES)
            print(f"| {cells} | {tall:.2f} s | {wide:.2f} s | {wide / tall:.1f} |")


if __name__ == "__main__":
    main()
