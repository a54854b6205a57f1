"""A roberta-base with random weights, and dialogues of MELD's lengths, for machines that can download nothing."""

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from erc_jax import Dialogue, Turn
from erc_jax.data.dialogue import Dataset, Task

MARKS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
WORDS = [f"w{number}" for number in range(50_260)]
LABELS = tuple("abcdefg")


def write_encoder(folder):
    from transformers import RobertaConfig, RobertaModel

    config = RobertaConfig(vocab_size=len(MARKS + WORDS), max_position_embeddings=514, type_vocab_size=1)
    RobertaModel(config, add_pooling_layer=False).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: id for id, word in enumerate(MARKS + WORDS)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.add_special_tokens(MARKS)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def dataset():
    """Dialogues average 9.6 turns, and turns 15 tokens with their speaker."""
    random = np.random.default_rng(0)

    def turn():
        text = " ".join(WORDS[word] for word in random.integers(len(WORDS), size=1 + int(random.gamma(2, 6.2))))
        return Turn(text, WORDS[random.integers(6)], (LABELS[random.integers(len(LABELS))],))

    def dialogues(count):
        sizes = 1 + random.binomial(23, random.beta(1.2, 2, count))
        return [Dialogue(str(id), tuple(turn() for _ in range(size))) for id, size in enumerate(sizes)]

    return Dataset("generated", Task(LABELS), dialogues(3000), dialogues(10), dialogues(3000))
