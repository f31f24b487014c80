"""A frozen image model, without its classifier."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from qstudy.core.devices import choose_device
from qstudy.data.encoders.pretrained import has_bfloat16, identity_of, loading, pretrained_model
from qstudy.data.encoders.timm_resnet import is_timm_resnet, timm_preprocessing, timm_resnet
from qstudy.data.images import PixelRange, as_image
from qstudy.errors import QStudyError

IMAGES_PER_BATCH = {"cpu": 8, "cuda": 128}
Preprocessing = Callable[[Image.Image], NDArray[np.float32]]


class ImageEncoder:
    """Gives an image's pooled vector or, for a transformer without one, its first token's."""

    def __init__(self, encoder: str, bfloat16: bool = False, device: str = "auto") -> None:
        self.device, self._name = choose_device(device), encoder
        self.bfloat16 = bfloat16 and has_bfloat16(self.device)
        model, self._preprocess, preprocessing = _load(encoder)
        weights = (own for own in model.state_dict().values() if own.is_floating_point())
        self.identity = identity_of(weights, json.dumps(preprocessing, sort_keys=True))
        self._model = model.to(self.device, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(
        self, images: Sequence[Any], pixel_range: PixelRange = None
    ) -> NDArray[np.float32]:
        """A vector for each file, Pillow image or array of pixels from 0 to 255."""
        size, pieces = IMAGES_PER_BATCH[self.device.type], []
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in range(0, len(images), size):
                batch = images[start : start + size]
                pixels = [
                    *pool.map(lambda own: self._preprocess(as_image(own, pixel_range)), batch)
                ]
                if len({own.shape for own in pixels}) > 1:
                    raise QStudyError(f"{self._name} brings images to no fixed size; use another")
                pieces.append(self._vectors(torch.from_numpy(np.stack(pixels))))
        if not np.isfinite(vectors := np.concatenate(pieces)).all():
            raise QStudyError(f"{self._name} gave a vector that is not finite")
        return vectors

    def _vectors(self, pixels: torch.Tensor) -> NDArray[np.float32]:
        with torch.autocast(self.device.type, torch.bfloat16, self.bfloat16):
            outputs = self._model(pixels.to(self.device, memory_format=torch.channels_last))
        if (pooled := outputs.get("pooler_output")) is None:
            states = outputs["last_hidden_state"]
            pooled = states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))
        return pooled.flatten(1).float().cpu().numpy()


def is_image_model(encoder: str) -> bool:
    with loading(encoder):
        config = _config(encoder)
    return bool({"num_channels", "image_size", "pretrained_cfg", "vision_config"} & config.keys())


def _config(encoder: str) -> dict[str, Any]:
    return transformers.PretrainedConfig.get_config_dict(encoder)[0]


def _load(encoder: str) -> tuple[Any, Preprocessing, dict[str, Any]]:
    """The model, what prepares an image for it, and the settings of that."""
    if not is_image_model(encoder):
        raise QStudyError(f"{encoder} is no model of images; use one like microsoft/resnet-50")
    with loading(encoder):
        if is_timm_resnet(config := _config(encoder)):
            keys = "input_size", "crop_pct", "interpolation", "mean", "std"
            settings = {key: config["pretrained_cfg"][key] for key in keys}
            return timm_resnet(encoder, config), timm_preprocessing(settings), settings
        model = pretrained_model(encoder)
        # Pillow's, so that vectors do not depend on whether torchvision is installed.
        processor = transformers.AutoImageProcessor.from_pretrained(
            encoder, backend="pil", trust_remote_code=False
        )
        settings = processor.get_image_processor_dict(encoder)[0]
    return (
        getattr(model, "vision_model", model),
        lambda image: np.asarray(processor(image)["pixel_values"][0], np.float32),
        settings,
    )
