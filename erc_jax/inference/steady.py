"""Compiles ahead all that `predict_many(..., steady=True)` can need, so that a server never stalls on a request."""

from erc_jax.data.dialogue import Dialogue, Turn
from erc_jax.inference.model import Model
from erc_jax.text.packing import Turns
from erc_jax.text.plans import SHORT_DIALOGUE, steady_rows


def warm_up(model: Model) -> None:
    reader, settings = model.reader, model.network.settings
    for length, rows in steady_rows(settings.encoder):
        # Distinct texts, as equal ones are read once.
        texts = Turns([0] * rows, tokens=[[row] * (length - 1) for row in range(rows)])
        if reader.frozen:
            reader.frozen(texts, steady=True)
        if settings.encoder.reads_rows:
            model.predictor.encoding.rows(model.working_params["encoder"], texts, steady=True)
    if reader.futures:
        reader.futures.warm_up()
    for turns in (1, SHORT_DIALOGUE + 1):
        model.outputs([Dialogue("", (Turn(""),) * turns)], steady=True)
