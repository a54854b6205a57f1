"""Times `onepass` beside PyTorch and ONNX Runtime: labelling, training and live turns, in one run.

python -m benchmarks.onepass [CORPUS] [--encoder NAME]
python -m benchmarks.onepass generated      # random weights and dialogues of MELD's lengths; downloads nothing
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def child(*command):
    """Each contender has a process of its own, for its own threads and its own peak memory."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=errors)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    return output, time.perf_counter() - started, usage.ru_maxrss / 1e6


def job(folder, module, name, *arguments, keep_memory=False):
    print(f"{module}: {name}", *arguments, file=sys.stderr)
    code = "import erc_jax.allocator as a; a.keep_freed_memory()\n" if keep_memory else ""
    code += f"import json, pathlib, benchmarks.onepass.{module} as m\n"
    code += f"print(json.dumps(m.{name}(pathlib.Path({str(folder)!r}), *{arguments!r})))"
    output, seconds, gigabytes = child(sys.executable, "-c", code)
    return json.loads(output.splitlines()[-1]) | {"seconds": seconds, "gigabytes": gigabytes}


def report_rate(title, ours, peers, facts, passes):
    print(f"\n{title}, turns a second")
    for name, result in ({"erc-jax": ours} | peers).items():
        ratio = "" if result is ours else f"erc-jax is {ours['rate'] / result['rate']:.2f}x"
        figures = "{rate:8.1f}  {tokens:5.1f} tokens a turn  {gigabytes:4.1f} GB".format(**result)
        print(f"  {name:34} {figures}  {ratio}")
    flops = ours["tokens"] * facts["flops_a_token"] + facts["flops_a_turn"]
    share = ours["rate"] * flops * passes / facts["matrix_rate"]
    print(f"  erc-jax's weight products reach {share:.0%} of the matrix rate; its rows are {ours['fill']:.1%} full")


def report_live(ours, peers):
    print("\nA live turn, milliseconds")
    for name, result in ({"erc-jax": ours} | peers).items():
        median, tail = np.percentile(result["live"], [50, 99]) * 1000
        ratio = "" if result is ours else f"erc-jax is {median / np.median(ours['live']) / 1000:.2f}x"
        print(f"  {name:34} median {median:6.1f}  99th percentile {tail:6.1f}  {ratio}")
    print(f"  erc-jax's first session starts in {ours['session_seconds']:.1f} s")


def report_commands(folder, runtimes, precision):
    print("\nWhole commands with start-up, seconds")
    erc = Path(sys.executable).with_name("erc")
    for file in ("one", "many"):
        path = folder / f"{file}.jsonl"
        turns = sum(len(json.loads(line)["turns"]) for line in path.read_bytes().splitlines())
        os.environ["ERC_CACHE"] = str(folder / f"cache-{file}")
        cold, warm = (child(erc, "predict", folder / "model", path, "--precision", precision)[1] for _ in range(2))
        peers = (
            f"{name} {job(folder, 'peers', 'command', runtime, file)['seconds']:.1f}"
            for name, runtime in runtimes.items()
        )
        print(f"  {turns:5} turn(s): erc predict {warm:.1f} ({cold:.1f} the first time); {'; '.join(peers)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", default="meld")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--precision", default="auto", help="of erc-jax and PyTorch: float32 or bfloat16")
    parser.add_argument("--small", action="store_true", help="time erc-jax's `small` variant against the same peers")
    parser.add_argument("--turns", type=int, help="to label (default: 400 on a CPU, 20,000 on a GPU)")
    parser.add_argument("--shards", type=int, help="rows a training step (default: the config's)")
    parser.add_argument("--skip", nargs="*", default=[], choices=["labelling", "training", "rows", "commands"])
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        facts = job(folder, "product", "prepare", vars(flags))
        print("{data}: {ours} against {encoder}, in {precision}".format(**facts))
        print("{device}, with a matrix rate of {matrix_rate:.3g} FLOP/s".format(**facts))
        runtimes = {"PyTorch, windows": "torch"}
        if facts["device"] == "cpu" and not {"labelling", "commands"} <= set(flags.skip):
            job(folder, "peers", "export_int8")
            runtimes["ONNX Runtime int8, windows"] = "onnx"
        same_rows = {} if "rows" in flags.skip else {"PyTorch, erc-jax's token rows": "rows"}
        if "labelling" not in flags.skip:
            ours = job(folder, "product", "label")
            peers = {name: job(folder, "peers", "label", runtime) for name, runtime in runtimes.items()}
            rows = {name: job(folder, "peers", "label_rows") for name in same_rows}
            report_rate("Labelling", ours, peers | rows, facts, passes=1)
            report_live(ours, peers)
        if "training" not in flags.skip:
            # `erc train` makes glibc keep freed memory, so the peers get that help too, but for one.
            ours = job(folder, "product", "train", keep_memory=True)
            views = {"PyTorch, windows": "windows"} | same_rows
            peers = {name: job(folder, "peers", "train", view, keep_memory=True) for name, view in views.items()}
            if facts["device"] == "cpu":
                peers["PyTorch, windows, stock allocator"] = job(folder, "peers", "train", "windows")
            report_rate("Training", ours, peers, facts, passes=3)
            print(f"  erc-jax's first step, with compilation, takes {ours['first_step']:.0f} s")
        if "commands" not in flags.skip:
            report_commands(folder, runtimes, facts["precision"])


main()
