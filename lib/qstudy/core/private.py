"""The private names of other libraries that qstudy uses. Each has a slower, public way round.

It imports a library only when asked about it, so it loads wherever one of them is missing.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import Any


def find(name: str) -> Any:
    """The object named as in "module:attribute", or None if this release lacks it."""
    try:
        return resolve_name(name)
    except ImportError, AttributeError:
        return None


def transform_detector() -> Callable[[Any, Mapping[str, Any]], bool]:
    """Whether `torch.func`, forward-mode differentiation or `torch.jit` follows these tensors."""
    torch, forward_ad = import_module("torch"), import_module("torch.autograd.forward_ad")

    def publicly(inputs: Any, weights: Mapping[str, Any]) -> bool:
        return torch.jit.is_tracing() or any(
            torch.func.debug_unwrap(own) is not own or forward_ad.unpack_dual(own)[1] is not None
            for own in (inputs, *weights.values())
        )

    is_transforming = find("torch._C:_are_functorch_transforms_active")
    is_tracing = find("torch._C:_is_tracing")
    if not (is_transforming and is_tracing and hasattr(forward_ad, "_current_level")):
        return publicly
    return lambda *_: is_transforming() or forward_ad._current_level >= 0 or is_tracing()


def quick_apply(function: Any) -> Callable[..., Any]:
    """The `apply` of an autograd function, without the wrapper that serves `torch.func` alone."""
    return getattr(super(find("torch.autograd:Function"), function), "apply", function.apply)


def device_generator(device: Any) -> Any:
    """The generator that a PennyLane device's `seed` set, or else one that NumPy's seed decides."""
    numpy = import_module("numpy")
    if isinstance(generator := getattr(device, "_rng", None), numpy.random.Generator):
        return generator
    return numpy.random.default_rng(numpy.random.randint(1 << 31))


def has_packed_linear() -> bool:
    """Whether PyTorch has the private oneDNN operations that the text encoder calls."""
    names = "_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported"
    return all(find(f"torch:ops.mkldnn.{name}") for name in names)


def numba_processor() -> str:
    """Tells apart the processors that Numba compiles for."""
    if target := find("numba.core.registry:cpu_target.target_context.codegen"):
        return str(target().magic_tuple())
    binding, config = import_module("llvmlite.binding"), import_module("numba").config
    return f"{config.CPU_NAME or binding.get_host_cpu_name()} {numba_features()}"


def numba_features() -> str:
    """The instruction sets that Numba compiles for, as in "+avx,+avx2,-avx512f"."""
    binding, config = import_module("llvmlite.binding"), import_module("numba").config
    if config.CPU_FEATURES is not None:
        return config.CPU_FEATURES
    if features := find("numba.core.codegen:get_host_cpu_features"):
        return features()
    return binding.get_host_cpu_features().flatten() if config.ENABLE_AVX else ""


def quicken_cache(dispatcher: Any) -> None:
    """Let a `njit(cache=True)` function load its code without first importing Numba's compiler."""
    cache = getattr(dispatcher, "_cache", None)
    load = getattr(cache, "_load_overload", None)
    guard = getattr(cache, "_guard_against_spurious_io_errors", None)
    initialize = find("numba.core.runtime:rtsys.initialize")
    if not (cache and load and guard and initialize):
        return

    def load_overload(signature: Any, target_context: Any) -> Any:
        initialize(target_context)
        with guard():
            return load(signature, target_context)

    cache.load_overload = load_overload
