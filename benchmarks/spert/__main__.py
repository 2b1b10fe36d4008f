"""SpERT's quality and speed.

    python -m benchmarks.spert {conll04,scierc,ade,ablations} [--preset P] [--seeds N...] [--keep FOLDER]
    python -m benchmarks.spert speed --keep FOLDER [--peer CHECKOUT]
    python -m benchmarks.spert errors

Training takes hours on a processor. With --keep, models that are finished are not trained again.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.spert import errors, quality, speed
from mlcore.spert.settings import PRESETS

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("part", choices=["conll04", "scierc", "ade", "ablations", "speed", "errors"])
parser.add_argument(
    "--data", type=Path, default=Path("../shared/data/joint"), help="holds conll04/ and so on"
)
parser.add_argument("--preset", choices=PRESETS, default="fast")
parser.add_argument("--seeds", type=int, nargs="+", default=[0])
parser.add_argument("--keep", type=Path, help="a folder for the trained models")
parser.add_argument("--peer", type=Path, help="a checkout of github.com/lavis-nlp/spert")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    keep = arguments.keep or Path(scratch)
    if arguments.part == "speed":
        speed.report(arguments.data / "conll04", keep, arguments.peer)
    elif arguments.part == "errors":
        errors.report(arguments.data / "conll04")
    else:
        quality.header()
        getattr(quality, arguments.part)(arguments.data, keep, arguments.preset, arguments.seeds)
