# mypy: disable-error-code="assignment"
# Triton has no lists, so tuples grow.
"""The GPU's kernel, in Triton. One program takes one piece of one state through a sweep.

A state is a plane of real parts and a plane of imaginary parts. A step multiplies quartets of
amplitudes by a 4 x 4 matrix. Quartets and matrices are tuples of real and imaginary parts in turn:
were they axes of a tensor, the compiler would spread them over threads.
"""

import triton
import triton.language as tl


@triton.jit
def _load_matrix(entries: tl.tensor, IS_INVERSE: tl.constexpr) -> tl.tuple:
    matrix = ()
    for i in tl.static_range(4):
        for j in tl.static_range(4):
            entry = entries + (8 * j + 2 * i if IS_INVERSE else 8 * i + 2 * j)
            matrix += tl.load(entry), -tl.load(entry + 1) if IS_INVERSE else tl.load(entry + 1)
    return matrix


@triton.jit
def _load(state: tl.tensor, size: tl.tensor, offsets: tl.tuple, is_used: tl.tuple) -> tl.tuple:
    quartet = ()
    for part in tl.static_range(8):
        quartet += (tl.load(state + part % 2 * size + offsets[part // 2], is_used[part // 4], 0.0),)
    return quartet


@triton.jit
def _store(
    state: tl.tensor, size: tl.tensor, offsets: tl.tuple, is_used: tl.tuple, quartet: tl.tuple
) -> None:
    for part in tl.static_range(8):
        tl.store(state + part % 2 * size + offsets[part // 2], quartet[part], is_used[part // 4])


@triton.jit
def _product(matrix: tl.tuple, quartet: tl.tuple) -> tl.tuple:
    product = ()
    for i in tl.static_range(4):
        real, imaginary = 0.0, 0.0
        for j in tl.static_range(4):
            a, b = matrix[8 * i + 2 * j], matrix[8 * i + 2 * j + 1]
            real = real + a * quartet[2 * j] - b * quartet[2 * j + 1]
            imaginary = imaginary + a * quartet[2 * j + 1] + b * quartet[2 * j]
        product += real, imaginary
    return product


@triton.jit
def _plus_outer(matrix: tl.tuple, costate: tl.tuple, state: tl.tuple) -> tl.tuple:
    total = ()
    for i in tl.static_range(4):
        for j in tl.static_range(4):
            a, b = costate[2 * i], costate[2 * i + 1]
            total += (
                matrix[8 * i + 2 * j] + a * state[2 * j] + b * state[2 * j + 1],
                matrix[8 * i + 2 * j + 1] + b * state[2 * j] - a * state[2 * j + 1],
            )
    return total


@triton.jit
def _side_by_side(parts: tl.tuple) -> tl.tensor:
    """(threads, 32), so that one sum serves all parts."""
    for level in tl.static_range(5):
        joined = ()
        for number in tl.static_range(16 >> level):
            joined += (tl.join(parts[2 * number], parts[2 * number + 1]),)
        parts = joined
    return parts[0].permute(0, 5, 4, 3, 2, 1).reshape(parts[0].shape[0], 32)


@triton.jit(do_not_specialize=["size", "pieces", "step_count", "first_step", "last_step"])
def run_sweep(
    states: tl.tensor,  # (rows, 2, size)
    costates: tl.tensor,  # the same; None in the forward pass
    matrices: tl.tensor,  # (rows, step_count, 4, 4, 2)
    slopes: tl.tensor,  # (rows, pieces, the sweep's steps, 4, 4, 2); None in the forward pass
    steps: tl.tensor,  # (step_count, 3): quartets, and the two wires' masks in a piece
    origins: tl.tensor,  # where each piece starts in a plane
    places: tl.tensor,  # of a piece's amplitudes, from its origin
    size: tl.tensor,
    pieces: tl.tensor,
    step_count: tl.tensor,
    first_step: tl.tensor,
    last_step: tl.tensor,
    THREADS: tl.constexpr,
) -> None:
    program = tl.program_id(0).to(tl.int64)
    row = program // pieces
    origin = 2 * row * size + tl.load(origins + program % pieces)
    for count in range(last_step - first_step):
        step = first_step + count if costates is None else last_step - 1 - count
        quartets = tl.load(steps + 3 * step)
        first, second = tl.load(steps + 3 * step + 1), tl.load(steps + 3 * step + 2)
        to_first, to_second = tl.load(places + first), tl.load(places + second)
        matrix = _load_matrix(matrices + 32 * (row * step_count + step), costates is not None)
        slope = ()
        for _ in tl.static_range(32):
            slope += (tl.full((THREADS,), 0, states.dtype.element_ty),)
        for start in range(0, quartets, THREADS):
            index = start + tl.arange(0, THREADS)
            # Without a first wire the block is 2 x 2, and a quartet's second half is not used.
            is_used = index < quartets, (index < quartets) & (first != 0)
            index += index & -min(first, second)  # each of these makes room for a wire's bit
            index += index & -max(first, second)
            corner = tl.load(places + index, is_used[0], 0)
            offsets = corner, corner + to_second, corner + to_first, corner + to_first + to_second
            state = _product(matrix, _load(states + origin, size, offsets, is_used))
            if costates is not None:
                costate = _load(costates + origin, size, offsets, is_used)
                slope = _plus_outer(slope, costate, state)
                _store(costates + origin, size, offsets, is_used, _product(matrix, costate))
            _store(states + origin, size, offsets, is_used, state)
        if costates is not None:
            own = slopes + 32 * (program * (last_step - first_step) + step - first_step)
            tl.store(own + tl.arange(0, 32), tl.sum(_side_by_side(slope), 0))
        tl.debug_barrier()  # the next step reads what other threads wrote
