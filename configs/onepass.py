"""One pass: a pretrained encoder is fine-tuned on whole dialogues, and reads each token once.

erc train onepass meld --workdir runs/meld
erc train onepass meld --variant small --teacher runs/meld
"""

from erc_jax.config import MULTILINGUAL, fine_tuned_config

VARIANTS = {
    "small": {  # for English
        "encoder.pretrained": "distilbert/distilroberta-base",
        "encoder.pooled_share": 0.34,
        "train.encoder_rate": 1e-4,
        "train.layer_decay": 0.8,
    },
}


def get_config(data="sample"):
    config = fine_tuned_config(data)
    config.encoder.view = "dialogue"
    config.encoder.end_marks = False
    config.encoder.pooled_share = 0.25
    config.head.lexicon = config.encoder.pretrained == MULTILINGUAL
    config.train.encoder_rate *= 2  # at the top; the middle layer keeps the usual rate
    config.train.layer_decay = 0.9
    config.train.epochs = 4 if config.encoder.pretrained == MULTILINGUAL else 3
    config.train.shards = 2
    config.train.clip = 1.0
    return config
