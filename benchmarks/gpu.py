"""Tests and times every path that uses a GPU, in under ten minutes. Usage: gpu.py [cuda|cpu]

It stops at the first result that differs from the CPU's. With `cpu` the same code runs on CPU
tensors, at sizes that only show that it works.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling
from qstudy.config.training import Device
from qstudy.core.devices import choose_device
from qstudy.data.encoders.image import ImageEncoder
from qstudy.data.encoders.text import TextEncoder
from qstudy.models.front_ends import joint_front_end
from qstudy.simulator.autograd import TorchSimulator, gpu_memory
from qstudy.simulator.tensors.runner import AMPLITUDES_PER_STEP, pays_off
from qstudy.tracing.from_pennylane import trace
from timing import best_of

TESTS = Path(__file__).parents[1] / "tests"
TEST_SECONDS, TABLE_SECONDS = 240, 90  # with three tables, they bound the whole
LAYERS, REPEATS = 4, 20
SIZES = {  # qubits and rows
    "cuda": [(8, 32), (8, 4096), (12, 32), (12, 1024), (16, 32), (18, 32), (20, 32), (24, 1)],
    "cpu": [(3, 4), (5, 2)],
}
Row = list[str]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best time in ms after a first call, and the result, which must be on the CPU: fetching
    it waits for the GPU."""
    result = work()
    return best_of(work, most=REPEATS)[0], result


def compared(on_cpu: Callable[[], Any], on_device: Callable[[], Any], tolerance: float) -> Row:
    """Both times and their ratio. The tolerance is a share of the largest value."""
    (cpu_ms, expected), (device_ms, found) = timed(on_cpu), timed(on_device)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())
    return [f"{cpu_ms:.3g}", f"{device_ms:.3g}", f"{cpu_ms / device_ms:.2f}x"]


def step(forward: Callable[..., torch.Tensor], leaves: list[torch.Tensor]) -> Any:
    """The outputs and the gradients of their sum, in one array."""
    outputs = forward()
    found = outputs, *torch.autograd.grad(outputs.sum(), leaves)
    return torch.cat([own.flatten().cpu() for own in found]).numpy(force=True)


def simulator_rows(device: torch.device) -> Iterator[Row]:
    for qubits, rows in SIZES[device.type]:
        function, shapes = strongly_entangling(qubits, LAYERS)
        simulate = TorchSimulator(circuit := trace(function, qubits, shapes).circuit, torch.float32)
        x, w = torch.rand(rows, qubits), torch.rand(circuit.weight_count)
        here = [x.clone().requires_grad_(), w.view(*shapes.values()).clone().requires_grad_()]
        there = [own.to(device).requires_grad_() for own in (x, w)]
        plan = simulate.simulator.plan(0, False)
        is_chosen = pays_off(plan, rows, 4, gpu_memory(device))
        name = [
            f"{qubits} x {LAYERS}, {rows}",
            f"2^{np.log2(rows * plan.steps['size'].mean()):.1f}",
        ]
        try:
            times = compared(
                partial(step, partial(simulate, *here), here),
                partial(step, partial(simulate.on_device(device), *there), there),
                tolerance=2e-3,
            )
        except torch.OutOfMemoryError:
            times = ["", "out of memory", ""]
        yield [*name, *times, "GPU" if is_chosen else "CPU"]


def front_end_rows(device: torch.device) -> Iterator[Row]:
    torch.backends.cudnn.allow_tf32 = False  # as in training
    for side, rows in [(32, 32), (128, 32)] if device.type == "cuda" else [(8, 2)]:
        images, steps = torch.rand(rows, side, side, 3), []
        for place in (torch.device("cpu"), device):
            torch.manual_seed(0)
            cnn = joint_front_end((side, side, 3), 8).to(place)
            steps.append(partial(step, partial(cnn, images), list(cnn.parameters())))
        yield [f"{side} x {side}, {rows}", *compared(steps[0], steps[1], tolerance=2e-3)]


def encoder_rows(device: torch.device) -> Iterator[Row]:
    """The weights are random, so nothing is downloaded. On a GPU the shapes are DistilBERT's and
    ResNet-50's."""
    name: Device = "cuda" if device.type == "cuda" else "cpu"
    count, random = 128 if name == "cuda" else 3, np.random.default_rng(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghij"]
    texts = [" ".join(random.choice(words[5:], random.integers(5, 40))) for _ in range(4 * count)]
    images = list(random.integers(256, size=(count, 64, 64, 3), dtype=np.uint8))
    text_sizes: dict[str, Any] = (
        {} if name == "cuda" else {"dim": 24, "hidden_dim": 8, "n_layers": 1}
    )
    image_sizes: dict[str, Any] = {} if name == "cuda" else {"hidden_sizes": [8], "depths": [1]}
    with TemporaryDirectory() as for_texts, TemporaryDirectory() as for_images:
        text_config = transformers.DistilBertConfig(vocab_size=len(words), **text_sizes)
        transformers.AutoModel.from_config(text_config).save_pretrained(for_texts)
        vocabulary = {word: number for number, word in enumerate(words)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(for_texts)
        image_config = transformers.ResNetConfig(**image_sizes)
        transformers.AutoModel.from_config(image_config).save_pretrained(for_images)
        Path(for_images, "preprocessor_config.json").write_text(
            '{"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 224}}'
        )
        jobs: list[tuple[str, Callable[..., Any], Any]] = [
            (f"{len(texts)} texts", partial(TextEncoder, for_texts), texts),
            (f"{len(images)} images", partial(ImageEncoder, for_images), images),
        ]
        for label, make, items in jobs:
            on_cpu = partial(make(device="cpu"), items)
            for precision, tolerance in [("float32", 5e-3), ("bfloat16", 0.1)]:
                on_device = partial(make(bfloat16=precision == "bfloat16", device=name), items)
                yield [f"{label}, {precision}", *compared(on_cpu, on_device, tolerance)]


def print_table(title: str, header: Row, rows: Iterator[Row]) -> None:
    print(f"\n{title}\n\n|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    deadline = time.monotonic() + TABLE_SECONDS
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
        if time.monotonic() > deadline:
            print("Out of time: any later rows were not run.")
            return


def main(name: str = "cuda") -> None:
    device = choose_device(name)
    transformers.logging.disable_progress_bar()
    if device.type == "cuda":
        print(torch.cuda.get_device_name(device), "with PyTorch", torch.__version__, flush=True)
        files = [str(path) for path in TESTS.glob("test_*.py") if "needs a GPU" in path.read_text()]
        command = [sys.executable, "-m", "pytest", "-q", "-k", "cuda", *files]
        subprocess.run(command, check=True, timeout=TEST_SECONDS)
    times = ["CPU, ms", f"Tensors on {device.type}, ms", "Gain"]
    print_table(
        "A forward and backward pass of strongly entangling layers. The GPU is chosen from "
        f"2^{AMPLITUDES_PER_STEP.bit_length() - 1} amplitudes a step; set AMPLITUDES_PER_STEP to "
        "where the gain passes 1.",
        ["Qubits x layers, batch", "Amplitudes a step", *times, "Chosen"],
        simulator_rows(device),
    )
    print_table("A step of the CNN front end", ["Pixels, batch", *times], front_end_rows(device))
    print_table("Encoders, beside float32 on the CPU", ["Job", *times], encoder_rows(device))


if __name__ == "__main__":
    main(*sys.argv[1:])
