"""timm's ResNets as those of `transformers`, so that they need neither timm nor torchvision."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import transformers
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file

_DEPTHS = {
    "resnet18": [2, 2, 2, 2],
    **{name: [3, 4, 6, 3] for name in ("resnet34", "resnet50")},
    "resnet101": [3, 4, 23, 3],
    "resnet152": [3, 8, 36, 3],
}
_LAYERS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


def is_timm_resnet(config: Mapping[str, Any]) -> bool:
    is_plain = not config.get("model_args") and config.get("global_pool", "avg") == "avg"
    return config.get("architecture") in _DEPTHS and is_plain


def timm_resnet(encoder: str, config: Mapping[str, Any]) -> Any:
    is_small = config["architecture"] in ("resnet18", "resnet34")
    model = transformers.ResNetModel(
        transformers.ResNetConfig(
            depths=_DEPTHS[config["architecture"]],
            layer_type="basic" if is_small else "bottleneck",
            hidden_sizes=[width * (1 if is_small else 4) for width in (64, 128, 256, 512)],
        )
    )
    weights = load_file(transformers.utils.cached_file(encoder, "model.safetensors"))
    model.load_state_dict({_renamed(k): own for k, own in weights.items() if k[:3] != "fc."})
    return model.eval()


def _renamed(key: str) -> str:
    """
    >>> _renamed("layer2.0.bn1.bias")
    'encoder.stages.1.layers.0.layer.0.normalization.bias'
    """
    if not key.startswith("layer"):
        layer, weight = key.split(".")
        return f"embedder.embedder.{_LAYERS[layer[:-1]]}.{weight}"
    stage, block, *layers, weight = re.sub("^layer", "", key).split(".")
    if layers[0] == "downsample":
        layer = f"shortcut.{_LAYERS[layers[1]]}"
    else:
        layer = f"layer.{int(layers[0][-1]) - 1}.{_LAYERS[layers[0][:-1]]}"
    return f"encoder.stages.{int(stage) - 1}.layers.{block}.{layer}.{weight}"


def timm_preprocessing(settings: Mapping[str, Any]) -> Callable[[Image.Image], NDArray[np.float32]]:
    """Scales the shorter side, cuts out the centre and normalises, as the model's settings say."""
    side = settings["input_size"][-1]
    shorter, resampling = int(side / settings["crop_pct"]), settings["interpolation"].upper()

    def preprocess(image: Image.Image) -> NDArray[np.float32]:
        width, height = (shorter * length // min(image.size) for length in image.size)
        left, top = round((width - side) / 2), round((height - side) / 2)
        scaled = image.resize((width, height), Image.Resampling[resampling])
        pixels = np.asarray(scaled.crop((left, top, left + side, top + side))) / 255
        return ((pixels - settings["mean"]) / settings["std"]).transpose(2, 0, 1).astype(np.float32)

    return preprocess
