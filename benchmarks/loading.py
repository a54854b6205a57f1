"""Time and peak memory of loading a CSV file of a million turns.

python benchmarks/loading.py [TURNS]
"""

import csv
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

# Hindi, Urdu and emoji make Python's strings as wide as they can be.
WORDS = ["मुझे", "नौकरी", "मिल", "गई", "مجھے", "ڈر", "لگ", "رہا", "really,", '"today"', "stay", "calm", "😀", "again"]
LABELS = ["joy", "sad", "anger", "fear", "neutral"]
LOAD = "import sys; from erc_jax.data.sources import load_dataset; load_dataset(sys.argv[1], sys.argv[2])"


def write(path: Path, turns: int) -> None:
    """Dialogues of ten turns, a thousand interleaved at a time. Every text and time is distinct."""
    draw = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["dialogue_id", "turn", "timestamp", "speaker", "text", "emotion"])
        for row in range(turns):
            dialogue, turn = row // 10_000 * 1000 + row % 1000, row % 10_000 // 1000
            sent = datetime(2025, 3, 1) + timedelta(seconds=row)
            text = f"{' '.join(draw.choices(WORDS, k=14))} {row}"
            writer.writerow([dialogue, turn, f"{sent:%d/%m/%Y %H:%M:%S}", "AB"[turn % 2], text, draw.choice(LABELS)])


def main() -> None:
    turns = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chats.csv")
        write(path, turns)
        print(f"{turns:,} turns, {path.stat().st_size / 1e6:.0f} MB")
        for order, columns in {"number": "", "time": "turn=none"}.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", LOAD, path, columns], check=True)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(f"ordered by {order}: {time.perf_counter() - start:.1f} s, peak so far {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
