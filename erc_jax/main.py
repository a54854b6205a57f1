"""`python -m erc_jax.main --config=configs/SYSTEM.py[:DATA]`: `erc train`, with the flags of Flax's examples."""

import argparse
import re
import sys
from pathlib import Path

from erc_jax.cli import run
from erc_jax.commands.train import train


def main() -> None:
    parser = argparse.ArgumentParser("python -m erc_jax.main", description="Trains a system.", allow_abbrev=False)
    parser.add_argument("--config", required=True, metavar="FILE[:DATA]")
    parser.add_argument("--workdir")
    parser.add_argument("--from", dest="start", type=Path, metavar="MODEL")
    parser.add_argument("--teacher", type=Path, metavar="MODEL")
    parser.add_argument("--variant")
    parser.add_argument("--columns")
    parser.epilog = "--config.KEY=VALUE changes a config key."
    overrides = [word for word in sys.argv[1:] if word.startswith("--config.")]
    flags = parser.parse_args([word for word in sys.argv[1:] if word not in overrides])
    system, *data = re.split(r"(?<=\.py):", flags.config, maxsplit=1)
    changes = [override.removeprefix("--config.") for override in overrides]
    options = flags.workdir, flags.variant, changes, flags.columns, flags.start, flags.teacher
    run(lambda: train(system, "".join(data) or "sample", *options))


if __name__ == "__main__":
    main()
