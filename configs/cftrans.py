"""C-F-Trans (Singh et al., LREC 2022): Fourier layers mix each turn with the one before it, or the paper's five.

erc train cftrans meld
erc train cftrans emoinhindi --variant paper
"""

from erc_jax.config import MULTILINGUAL, base_config

VARIANTS = {
    "paper": {
        "encoder.fasttext": "hi",
        "encoder.vector_dropout": 0.0,
        "encoder.subwords": 0,
        "context.window": 6,
        "context.width": 0,
        "context.inner": 1200,
        "context.readout": "mean",
        "context.mixing": "plain",
        "context.dropout": 0.1,
        "train.epochs": 30,
        "train.patience": 0,
        "train.rate": 3e-3,
        "train.warmup": 0.0,
        "train.decay": "none",
        "train.weight_decay": 0.0,
    },
}


def get_config(data="sample"):
    config = base_config()
    if data == "sample":  # the first run downloads nothing, so it has all to learn
        config.train.epochs = 15
        config.train.subword_rate = 1e-2
    elif data == "emoinhindi":
        config.encoder.fasttext = "hi"
    else:
        config.encoder.pretrained = MULTILINGUAL
    config.encoder.subwords = 1000 if data == "sample" else 4000
    config.context.kind = "fourier"
    config.context.window = 2
    config.encoder.vector_dropout = 0.25
    config.head.hidden = 256
    config.head.dropout = 0.3
    config.context.dropout = 0.4
    return config
