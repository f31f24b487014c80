import torch
import transformers
from qstudy.config.data_forms import Encoder

DISTILBERT = Encoder().encoder


def save_tiny(folder, family="Bert", seed=0):
    """An encoder with random weights, and DistilBERT's tokenizer."""
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=30522, intermediate_size=8, **sizes
    )
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(DISTILBERT).save_pretrained(folder)
    return str(folder)
