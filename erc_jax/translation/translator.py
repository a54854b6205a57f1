"""A local translation model, run through `transformers`. Only this module needs the `translate` extra."""

import html
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from erc_jax.errors import ErcError
from erc_jax.translation.doubts import Translation

try:
    import torch
    import transformers
except ImportError as error:
    raise ErcError("Translating needs PyTorch and transformers: install erc-jax with its `translate` extra.") from error


class _Direction(NamedTuple):
    """How a model is told which way to translate."""

    prompt: str = ""
    first_token: int | None = None


def _language_tokens(tokenizer: Any, config: Any, source: str, target: str) -> _Direction:
    # Given a code that it lacks, mBART's tokenizer would put <unk> in its place and carry on.
    codes = {code.partition("_")[0]: code for code in tokenizer.lang_code_to_id}  # hi: hi_IN
    for language in (source, target):
        if language not in codes:
            raise ErcError(f"{config.name_or_path} has no language {language!r}. It has {', '.join(sorted(codes))}.")
    tokenizer.src_lang = codes[source]
    return _Direction(first_token=tokenizer.lang_code_to_id[codes[target]])


def _task_prompt(tokenizer: Any, config: Any, source: str, target: str) -> _Direction:
    tasks = getattr(config, "task_specific_params", None) or {}
    pairs = {name.removeprefix("translation_"): task for name, task in tasks.items() if name.startswith("translation_")}
    if f"{source}_to_{target}" not in pairs:
        known = ", ".join(pairs).replace("_", " ") or "nothing"
        raise ErcError(f"{config.name_or_path} does not translate {source} to {target}. It translates {known}.")
    return _Direction(prompt=pairs[f"{source}_to_{target}"]["prefix"])


def _fixed_pair(tokenizer: Any, config: Any, source: str, target: str) -> _Direction:
    own = tokenizer.source_lang, tokenizer.target_lang
    if own != (source, target) or len(tokenizer.supported_language_codes) > 1:
        raise ErcError(
            f"{config.name_or_path} translates {own[0]} to {own[1]}. "
            f"A Marian model must be made for {source} to {target} alone."
        )
    return _Direction()


# By tokenizer, since mBART-50 shares its model class with mBART-25, which places language codes differently.
_DIRECTIONS: dict[str, Callable[[Any, Any, str, str], _Direction]] = {
    "MBart50Tokenizer": _language_tokens,
    "M2M100Tokenizer": _language_tokens,
    "MarianTokenizer": _fixed_pair,
    "T5Tokenizer": _task_prompt,
}


class _BestTokens(transformers.LogitsProcessor):
    """Notes the log-probability of each step's best token. `output_scores` would keep the whole vocabulary's."""

    def __init__(self) -> None:
        self.steps: list[torch.Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        self.steps.append(scores.log_softmax(-1).amax(-1))
        return scores


def _load(loader: Any, name: str, **options: Any) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")  # Marian's tokenizer never uses it
            return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ErcError(f"Cannot load the model {name}, from a folder or the Hugging Face Hub: {cause}") from error


class Translator:
    """Translates batches of sentences by greedy decoding, on a CUDA GPU if PyTorch sees one."""

    def __init__(self, name: str, source: str, target: str) -> None:
        config = _load(transformers.AutoConfig, name)
        self._tokenizer = _load(transformers.AutoTokenizer, name)
        direct = _DIRECTIONS.get(type(self._tokenizer).__name__)
        if direct is None:
            raise ErcError(f"{name} is not an mBART-50, M2M100, Marian or T5 translation model.")
        self._direction = direct(self._tokenizer, config, source, target)
        self._positions = getattr(config, "max_position_embeddings", 512)
        self._model = _load(transformers.AutoModelForSeq2SeqLM, name, dtype=torch.float32)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")

    def __call__(self, sentences: Sequence[str]) -> list[Translation]:
        # The space keeps a user's "</s>" from being read as the token that ends the sentence.
        prompts = [self._direction.prompt + sentence.replace("</s>", "</ s>") for sentence in sentences]
        inputs = self._tokenizer(prompts, padding=True, truncation=False, return_tensors="pt").to(self._model.device)
        lengths = inputs.attention_mask.sum(-1).tolist()
        if max(lengths) > self._positions:
            raise ErcError(f"A sentence has {max(lengths)} tokens, and the model reads at most {self._positions}.")
        # Each sentence has its own limit, so that no result depends on the rest of the batch.
        limits = [min(3 * length + 16, self._positions - 1) for length in lengths]
        best = _BestTokens()
        outputs = self._model.generate(
            **inputs,
            do_sample=False,
            num_beams=1,
            early_stopping=False,
            length_penalty=1.0,
            max_length=1 + max(limits),
            forced_bos_token_id=self._direction.first_token,
            forced_eos_token_id=None,  # it would make a translation that ran out of room look finished
            logits_processor=transformers.LogitsProcessorList([best]),
        )
        start = int(self._direction.first_token is not None)  # a forced token is certain, and says nothing
        rows = zip(inputs.input_ids.tolist(), outputs[:, 1:], torch.stack(best.steps, 1), limits, strict=True)
        return [self._read(ids, out[start:limit].tolist(), scores[start:limit]) for ids, out, scores, limit in rows]

    def _read(self, source: list[int], tokens: list[int], log_probabilities: torch.Tensor) -> Translation:
        end = self._tokenizer.eos_token_id
        count = tokens.index(end) + 1 if end in tokens else len(tokens)
        text = html.unescape(self._tokenizer.decode(tokens[:count], skip_special_tokens=True)).strip()
        faults = {
            "empty": not text,
            "did not end": end not in tokens,
            "characters unknown to the model": self._tokenizer.unk_token_id in source + tokens[:count],
        }
        confidence = log_probabilities[:count].mean().exp().item()
        return Translation(text, confidence, ", ".join(fault for fault, found in faults.items() if found))
