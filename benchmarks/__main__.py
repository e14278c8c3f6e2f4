"""Every benchmark, each in its own process: python -m benchmarks [--data FOLDER] [--quick]"""

import subprocess
import sys

from benchmarks.measure import arguments

NAMES = (
    "kernel",
    "scale",
    "shapes",
    "analysis",
    "startup",
    "notebook",
    "commands",
    "explorer",
    "review",
    "pipeline",
    "mismatch",
    "accuracy",
    "speakers",
)

arguments(__doc__)
failed = []
for name in NAMES:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=False).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
