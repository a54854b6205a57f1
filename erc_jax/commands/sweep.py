"""`erc sweep`."""

import shlex
from typing import Annotated

import typer

from erc_jax.allocator import keep_freed_memory
from erc_jax.commands.options import Columns
from erc_jax.errors import ErcError


def sweep(
    name: Annotated[str | None, typer.Argument(help="A sweep, or a sweep file. Left out, lists the sweeps.")] = None,
    data: Annotated[str | None, typer.Argument(help="A corpus, a file or a folder. By default the sweep's.")] = None,
    seeds: Annotated[str, typer.Option(metavar="SEED,...", help="Each row is trained once with each.")] = "0,1,2",
    row: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Runs only the rows named.")] = None,
    set: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Changes a config key in each row that can take it.")
    ] = None,
    workdir: Annotated[str | None, typer.Option(help="Its folder. By default runs/sweep-NAME-DATA.")] = None,
    columns: Columns = None,
    drop_models: Annotated[bool, typer.Option("--drop-models", help="Deletes each model once it is scored.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Checks the settings and prints the runs.")] = False,
) -> None:
    """Train a table of systems and settings, and compare them. The same command goes on where it was stopped."""
    keep_freed_memory()

    from erc_jax import hosts
    from erc_jax.experiments.comparison import compare_runs
    from erc_jax.experiments.plan import make_plan, parse_seeds
    from erc_jax.experiments.sweeps import read_sweep
    from erc_jax.experiments.tables import show_comparison
    from erc_jax.terminal import printable, results, say

    if name is None:
        return _list_sweeps()
    chosen = read_sweep(name).only(row) if row else read_sweep(name)
    plan = make_plan(chosen, data or chosen.data, parse_seeds(seeds), set or [], columns, workdir)
    for note in plan.notes:
        say(note)
    if dry_run:
        for run in plan.runs:
            results.print(printable(shlex.join(plan.command(run))), soft_wrap=True)
        return

    from erc_jax.experiments.job import run_plan

    failures = run_plan(plan, keep_models=not drop_models)
    finished = [str(run.folder) for run in plan.runs if str(run.folder) not in failures]
    if finished and hosts.is_first():
        show_comparison(compare_runs(finished), chosen.scores)
    if failures:
        reasons = "".join(f"\n  {folder}: {problem}" for folder, problem in failures.items())
        raise ErcError(f"{len(failures)} of {len(plan.runs)} runs failed:{reasons}")


def _list_sweeps() -> None:
    from rich import box
    from rich.table import Table

    from erc_jax.experiments.sweeps import read_sweep, shipped_sweeps
    from erc_jax.terminal import results

    table = Table("Sweep", "Rows", "Data", "What it is", box=box.SIMPLE_HEAD)
    for each in map(read_sweep, shipped_sweeps()):
        table.add_row(each.name, str(len(each.rows)), each.data, each.about)
    results.print(table)
