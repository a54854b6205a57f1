"""Trains a plan's runs, one after another in this process."""

import gc

import jax

from erc_jax import hosts, places
from erc_jax.data.sources import load_dataset
from erc_jax.errors import ErcError
from erc_jax.experiments.plan import Plan, PlannedRun
from erc_jax.experiments.runs import is_scored
from erc_jax.terminal import say
from erc_jax.training.identity import identify_inputs
from erc_jax.training.job import run_job
from erc_jax.training.learner import with_head
from erc_jax.training.preparation import Request
from erc_jax.training.workdir import obstacle


def run_plan(plan: Plan, *, keep_models: bool = True) -> dict[str, str]:
    """Gives why each run that failed did, by its folder. One failure does not stop the runs after it."""
    finished = hosts.from_first(lambda: _survey(plan))
    say(f"{sum(finished)} of {len(finished)} runs have finished.")
    failures = {}
    for number, (run, done) in enumerate(zip(plan.runs, finished, strict=True), 1):
        if not done:
            say(f"\nRun {number} of {len(finished)}: {run.row.name}, seed {run.settings.seed}.")
            if problem := _train(plan, run):
                say(f"This run failed: {problem}")
                failures[str(run.folder)] = problem
            # Compiled programs hold on to their weights, and the next run shares none of them.
            jax.clear_caches()
            gc.collect()
        if hosts.is_first() and str(run.folder) not in failures:
            for name in ["checkpoints"] if keep_models else ["checkpoints", "model"]:
                places.remove(run.folder / name)
    return failures


def _survey(plan: Plan) -> list[bool]:
    """Whether each run has finished. Refuses a row that does not fit the data, and a folder that holds another run."""
    given = load_dataset(plan.data, plan.columns)
    identities = {}
    for row, settings in {run.row.name: (run.row, run.settings) for run in plan.runs}.values():
        if "head.intensity" in row.settings and not given.task.intensity:
            raise ErcError(f"Row {row.name}: {given.name} has no intensities, so head.intensity has no effect.")
        try:
            identities[row.name] = identify_inputs(settings, with_head(given, settings))
        except ErcError as error:
            raise ErcError(f"Row {row.name}: {error}") from error
    with places.reaching(plan.folder):
        if (plan.folder / "run.json").exists():
            raise ErcError(f"{plan.folder} is the workdir of a single run. Choose another --workdir.")
        for run in plan.runs:
            if found := obstacle(run.folder, identities[run.row.name] | {"seed": run.settings.seed}):
                raise ErcError(f"{run.folder} {found}. Choose another --workdir.")
        return [is_scored(run.folder) for run in plan.runs]


def _train(plan: Plan, run: PlannedRun) -> str | None:
    try:
        run_job(Request(run.row.system, plan.data, run.row.variant, run.overrides, plan.columns), run.folder)
    except ErcError as error:
        if hosts.count() > 1:
            raise  # the others may not have failed, and hosts must not drift to different runs
        return str(error)
    return None
