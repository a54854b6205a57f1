"""One pass: a pretrained encoder is fine-tuned on whole dialogues, and reads each token once.

erc train onepass meld
"""

from erc_jax.config import MULTILINGUAL, base_config
from erc_jax.data.corpora import is_corpus, language


def get_config(data="sample"):
    config = base_config()
    english = is_corpus(data) and language(data) == "en"
    config.encoder.pretrained = "FacebookAI/roberta-base" if english else MULTILINGUAL
    config.encoder.fine_tune = True
    config.encoder.view = "dialogue"
    config.train.epochs = 4
    config.train.shards = 2
    config.train.encoder_rate = 3e-5 if english else 1e-4
    config.train.clip = 1.0
    return config
