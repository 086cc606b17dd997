"""Runs every benchmark, or those named: python -m benchmarks search tabular"""

import subprocess
import sys
from pathlib import Path

from benchmarks.shared.parts import chosen

NOT_BENCHMARKS = {"__main__", "__pycache__", "leaderboards", "shared"}
TOPICS = sorted({path.stem for path in Path(__file__).parent.iterdir()} - NOT_BENCHMARKS)

for topic in chosen(TOPICS) or TOPICS:
    print(f"\n== {topic}", flush=True)
    # A process each, so that no benchmark warms up or slows down another.
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=True)
