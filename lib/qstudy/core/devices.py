"""Where PyTorch computes."""

import torch

from qstudy.errors import QStudyError


def choose_device(asked: str = "auto") -> torch.device:
    if asked == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if asked == "cuda" and not torch.cuda.is_available():
        raise QStudyError(f"the device is cuda, but PyTorch {torch.__version__} finds no GPU")
    return torch.device(asked)
