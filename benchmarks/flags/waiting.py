"""How good the flags are some minutes after `relsift flag` starts, with no earlier answers."""

import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from itertools import count, islice

import psutil
from django.conf import settings

from annotator.services.flags import flag_state, learning
from annotator.services.review import verdicts
from benchmarks.flags.judged import AUTHOR, JudgedSet, column, pair
from tests.live import RELSIFT


def report(data: JudgedSet, *, minutes: Sequence[int], size: int = 0) -> None:
    shutil.rmtree(settings.RELSIFT_HOME / "entailment", ignore_errors=True)
    project = data.load(islice(padded(data), size or len(data.rows)))
    labels = data.labels(project)
    print(f"\n{data.folder.name}, {size or len(data.rows):,} labels")
    print("| Minutes | Read by a model | ROC AUC overall / within relations | Memory |\n" + "|---" * 4 + "|")
    started = time.monotonic()
    with psutil.Popen(
        [RELSIFT, "flag", project.name], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        for minute in minutes:
            time.sleep(max(0, started + 60 * minute - time.monotonic()))
            if found := flag_state.summary(project):
                aucs = data.roc_aucs(column(project, "p_wrong", labels))
                memory = job.memory_info().rss / 1e9
                print(f"| {minute} | {found['share_read']:.1%} | {aucs} | {memory:.1f} GB |", flush=True)
        job.send_signal(signal.SIGINT)

    seconds = []
    for label, right in zip(labels[:3].tolist(), data.right[:3], strict=True):
        started = time.monotonic()
        verdicts.record(project, [verdicts.Judgement(label, "right" if right else "wrong")], author=AUTHOR)
        learning.refresh(project)
        seconds.append(time.monotonic() - started)
    print(f"From a verdict to new flags: {seconds[-1]:.1f} s")


def padded(data: JudgedSet) -> Iterator[dict]:
    """The rows, then copies of those whose pair has no verdict, with new names so no answer is shared."""
    yield from data.rows
    judged = set(map(pair, data.judged))
    for copy in count():
        suffix = "".join("aeioulmnrs"[int(digit)] for digit in f"{copy:02}")
        for row in data.rows:
            if pair(row) not in judged:
                at = row["h"]["pos"][1]
                ends = {
                    end: {
                        "id": f"{row[end]['id']}-{copy}",
                        "pos": [place + 2 * (place >= at) for place in row[end]["pos"]],
                    }
                    for end in "ht"
                }
                yield (
                    row
                    | ends
                    | {"id": f"{row['id']}-{copy}", "text": row["text"][:at] + suffix + row["text"][at:]}
                )
