"""C-A-Trans (Singh et al., LREC 2022): C-F-Trans with self-attention in place of the Fourier transform.

erc train catrans meld
"""

from erc_jax.config import shipped_config

_CFTRANS = shipped_config("cftrans")
VARIANTS = _CFTRANS["VARIANTS"]


def get_config(data="sample"):
    config = _CFTRANS["get_config"](data)
    config.context.kind = "attention"
    return config
