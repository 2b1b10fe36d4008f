"""How good the flags are, beside other ways to find wrong labels, and how soon.

python -m benchmarks.flags [quality] [training] [waiting] [million] [--data FOLDER] [--answers FOLDER]
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from webapp.home import start_django

PARTS = ["quality", "training", "waiting", "million"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--sets", nargs="+", default=["nyt", "crowd-news", "genes"], help="folders under noise/")
parser.add_argument(
    "--answers", type=Path, help="keeps the entailment answers for later runs; timings never use it"
)
options = parser.parse_args()

with TemporaryDirectory() as temporary:
    home = Path(temporary)
    os.environ["RELSIFT_HOME"] = temporary
    start_django()
    from benchmarks.flags import quality, training, waiting
    from benchmarks.flags.judged import JudgedSet

    noise, answers = options.data / "noise", options.answers or home / "answers"
    answers.mkdir(parents=True, exist_ok=True)
    (home / "entailment").symlink_to(answers.resolve())
    if "quality" in options.parts:
        for name in options.sets:
            quality.report(JudgedSet(noise / name))
    if "training" in options.parts:
        training.report(JudgedSet(noise / "crowd-news"))
    (home / "entailment").unlink()
    if "waiting" in options.parts:
        waiting.report(JudgedSet(noise / "nyt"), minutes=(1, 2, 3))
    if "million" in options.parts:
        waiting.report(JudgedSet(noise / "nyt"), minutes=(5, 10, 15, 20), size=1_000_000)
