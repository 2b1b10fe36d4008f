"""Every command, job, page and API route on made-up data of several sizes, with peak memory.

    python -m benchmarks.scale [--sizes 20000 100000 1000000] [--keep FOLDER] [--doccano URL]
    .ci/services python -m benchmarks.scale --team

With --keep, a step that has run on SQLite is not run again, except for the pages. --doccano times a running
doccano on the first size, as the account in DOCCANO_USER and DOCCANO_PASSWORD.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import made_up
from benchmarks.scale import commands, doccano, pages
from tests.live import Server

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 100_000, 1_000_000])
parser.add_argument("--team", action="store_true", help="on PostgreSQL and Redis")
parser.add_argument("--parts", nargs="+", default=["loop", "pages", "others", "samples"])
parser.add_argument("--keep", type=Path)
parser.add_argument("--doccano", metavar="URL")
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
options = parser.parse_args()

for size in options.sizes:
    with TemporaryDirectory() as temporary:
        folder = options.keep / str(size) if options.keep else Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        if not (rows := folder / "rows.jsonl").exists():
            made_up.write(options.data, size, rows)
        print(f"\n{size:,} sentences on {'PostgreSQL' if options.team else 'SQLite'}", flush=True)
        server = Server(folder / "home", options.team, RELSIFT_ENTAILMENT_MODELS="")
        steps = commands.Steps(server, folder, size, remember=not options.team)
        if "loop" in options.parts:
            commands.loop(steps, rows)
        if "pages" in options.parts:
            pages.time_all(server, rows, as_job=size == options.sizes[0] and bool(options.doccano))
        if options.doccano and size == options.sizes[0]:
            doccano.time_beside(options.doccano, rows)
        if "others" in options.parts:
            commands.others(steps, rows)
        if "samples" in options.parts and size == options.sizes[-1]:
            commands.samples(rows, size)
