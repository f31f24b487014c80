"""Times one tool on one noisy circuit, in a process of its own, and prints the result as JSON.

A step is the sum of all outputs over a batch in float32, and its gradient for the weights. The
peers get the sum of all Z as one observable, which is their cheapest form of the job. Each library
is imported where it is used, since `jaqsi` needs a Python of its own.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

AFTER_ONE_WIRE, AFTER_TWO_WIRES = 0.002, 0.01  # depolarising, on each wire of every gate
SECONDS, SHOTS = 1.0, 1024

Step = Callable[[], tuple[Any, Any]]


class Gate(NamedTuple):
    name: str
    wires: tuple[int, ...]
    source: str = ""  # of its angle: x or w
    position: int = 0


class Case(NamedTuple):
    qubits: int
    layers: int
    rotations: str = "ZYZ"
    entangler: str = "CNOT ring"
    reuploads: bool = False
    is_summed: bool = True  # else qstudy returns each Z, and the sum is taken afterwards
    batch: int = 16

    def gates(self) -> Iterator[Gate]:
        wires, weights = range(self.qubits), count()
        name, pattern = self.entangler.split()
        pairs = [(wire, wire + 1) for wire in wires[:-1]]
        if pattern == "ring":
            pairs.append((wires[-1], 0))
        elif pattern == "bricks":
            pairs = pairs[::2] + pairs[1::2]
        for layer in range(self.layers):
            if layer == 0 or self.reuploads:
                yield from (Gate("RX", (wire,), "x", wire) for wire in wires)
            for wire in wires:
                yield from (Gate(f"R{a}", (wire,), "w", next(weights)) for a in self.rotations)
            yield from (Gate(name, pair) for pair in pairs)

    def apply(self, x: Any, w: Any, gate: Callable[..., Any], noise: Callable[..., Any]) -> None:
        for name, wires, source, index in self.gates():
            gate(name, wires, *([(x if source == "x" else w)[..., index]] if source else []))
            for wire in wires:
                noise(AFTER_ONE_WIRE if len(wires) == 1 else AFTER_TWO_WIRES, wire)

    @property
    def summed_z(self) -> Any:
        return self.qubits - 2.0 * np.bitwise_count(np.arange(2**self.qubits))


CASES = {
    "entangling 4 x 4": Case(4, 4),
    "entangling 6 x 2": Case(6, 2),
    "entangling 8 x 2": Case(8, 2),
    "entangling 10 x 2": Case(10, 2),
    "entangling 8 x 6, each Z": Case(8, 6, is_summed=False),
    "re-uploading 4 x 4, each Z": Case(4, 4, "YZ", reuploads=True, is_summed=False),
    "re-uploading 6 x 5, each Z": Case(6, 5, "YZ", reuploads=True, is_summed=False),
    "re-uploading 8 x 4, each Z": Case(8, 4, "YZ", reuploads=True, is_summed=False),
    "CZ bricks 5 x 6, each Z, batch 128": Case(5, 6, "YX", "CZ bricks", False, False, 128),
    "CNOT chain 7 x 3, each Z, batch 64": Case(7, 3, "Y", "CNOT chain", False, False, 64),
    "CZ bricks 9 x 4, each Z": Case(9, 4, "YX", "CZ bricks", is_summed=False),
}
WITH_SHOTS = {f"entangling {n} x 2, each Z": Case(n, 2, is_summed=False) for n in (4, 6, 8, 10)}


def _qnode(case: Case, is_summed: bool, shots: int | None = None, **options: Any) -> Any:
    """With shots it has no noise, and runs on `default.qubit`."""
    import pennylane as qml

    def circuit(inputs: Any, weights: Any) -> Any:
        noise = (lambda *_: None) if shots else qml.DepolarizingChannel
        case.apply(inputs, weights, lambda name, on, *a: getattr(qml, name)(*a, wires=on), noise)
        each = [qml.Z(wire) for wire in range(case.qubits)]
        return qml.expval(qml.sum(*each)) if is_summed else [*map(qml.expval, each)]

    device = qml.device("default.qubit" if shots else "default.mixed", wires=case.qubits, seed=0)
    return qml.QNode(circuit, device, shots=shots, **options)


def _torch_step(layer_type: Any, qnode: Any, x: Any, w: Any) -> Step:
    import torch

    layer = layer_type(qnode, {"weights": w.shape}, {"weights": torch.tensor(w)})
    inputs = torch.tensor(x)

    def step() -> tuple[Any, Any]:
        total = layer(inputs).sum()
        return total.detach(), torch.autograd.grad(total, layer.weights)[0]

    return step


def qstudy_layer(case: Case, x: Any, w: Any, shots: int | None = None) -> Step:
    import qstudy

    return _torch_step(qstudy.TorchLayer, _qnode(case, case.is_summed, shots), x, w)


def pennylane_layer(case: Case, x: Any, w: Any, shots: int | None = None) -> Step:
    import pennylane as qml

    return _torch_step(qml.qnn.TorchLayer, _qnode(case, True, shots), x, w)


def _jitted(one_row: Callable[[Any, Any], Any], x: Any, w: Any) -> Step:
    import jax

    both = jax.jit(jax.value_and_grad(lambda w, x: jax.vmap(one_row, (0, None))(x, w).sum()))
    arguments = jax.numpy.asarray(w), jax.numpy.asarray(x)
    return lambda: jax.block_until_ready(both(*arguments))


def pennylane_jax(case: Case, x: Any, w: Any) -> Step:
    return _jitted(_qnode(case, True, interface="jax"), x, w)


def tensorcircuit(case: Case, x: Any, w: Any) -> Step:
    import tensorcircuit as tc

    backend = tc.set_backend("jax")

    def one_row(x: Any, w: Any) -> Any:
        built = tc.DMCircuit(case.qubits)
        case.apply(
            x,
            w,
            lambda name, on, *a: getattr(built, name.lower())(
                *on, **({"theta": a[0]} if a else {})
            ),
            lambda p, wire: built.depolarizing(wire, px=p / 3, py=p / 3, pz=p / 3),
        )
        return backend.sum(backend.real(built.densitymatrix().diagonal()) * case.summed_z)

    return _jitted(one_row, x, w)


def jaqsi_script(case: Case, x: Any, w: Any) -> Step:
    import jaqsi

    def gate(name: str, wires: tuple[int, ...], *angle: Any) -> None:
        getattr(jaqsi, name.replace("CNOT", "CX"))(*angle, wires=list(wires))

    def circuit(x: Any, w: Any) -> None:
        case.apply(x, w, gate, lambda p, wire: jaqsi.DepolarizingChannel(p, wires=wire))

    script = jaqsi.Script(circuit, n_qubits=case.qubits)
    return _jitted(lambda x, w: script.execute(type="probs", args=(x, w)) @ case.summed_z, x, w)


TOOLS: dict[str, Callable[[Case, Any, Any], Step]] = {
    "qstudy": qstudy_layer,
    "TensorCircuit-NG": tensorcircuit,
    "jaqsi": jaqsi_script,
    "default.mixed + JAX": pennylane_jax,
    "default.mixed": pennylane_layer,
}
SHOT_TOOLS: dict[str, Callable[[Case, Any, Any], Step]] = {
    "qstudy, shots": partial(qstudy_layer, shots=SHOTS),
    "default.qubit, shots": partial(pennylane_layer, shots=SHOTS),
}


def main(tool: str, name: str, cores: str) -> None:
    clock = time.perf_counter
    if cores == "one":
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        clock = time.process_time
    case, generator = (CASES | WITH_SHOTS)[name], np.random.default_rng(0)
    x = generator.uniform(-np.pi, np.pi, (case.batch, case.qubits)).astype("f4")
    weight_count = sum(gate.source == "w" for gate in case.gates())
    step = (TOOLS | SHOT_TOOLS)[tool](case, x, generator.uniform(-1, 1, weight_count).astype("f4"))
    began = clock()
    value, gradient = step()
    first, times = clock() - began, list[float]()
    while sum(times) < SECONDS:
        began = clock()
        step()
        times.append(clock() - began)
    answer = [float(value), float(np.linalg.norm(gradient))]
    print(json.dumps({"ms": 1e3 * min(times), "first": first, "answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
