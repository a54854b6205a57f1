"""One pass: a pretrained encoder is fine-tuned on whole dialogues, and reads each token once.

erc train onepass meld
"""

from erc_jax.config import fine_tuned_config


def get_config(data="sample"):
    config = fine_tuned_config(data)
    config.encoder.view = "dialogue"
    config.encoder.end_marks = False
    config.encoder.pooled_share = 0.25
    config.train.epochs = 4
    config.train.shards = 2
    config.train.clip = 1.0
    return config
