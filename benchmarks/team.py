"""Several reviewers at once, each with a verdict a second, during an import and a training job.

    python -m benchmarks.team embedded --reviewers 10
    .ci/services python -m benchmarks.team team --reviewers 50

Each makes the review page's requests: its verdicts, the next bags ahead of time, and the sidebar.
"""

import argparse
import os
import random
import re
import threading
import time
from collections import defaultdict, deque
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks import made_up
from tests.live import Http, Server, wait_until
from webapp.home import start_django

AHEAD = 3  # as in deck.js
SIDEBAR_SECONDS = 5
CSRF = "a" * 32


def session_of(name: str, role: str = "reviewer") -> dict[str, str]:
    """The headers of a new member who has signed in."""
    from django.contrib.auth.models import User
    from django.test import Client

    from annotator.services.people import team
    from annotator.services.project import projects

    client, user = Client(), User.objects.create(username=name)
    team.set_role(projects.named("p"), user, role)
    client.force_login(user)
    return {
        "Cookie": f"relsift_session={client.session.session_key}; relsift_csrf={CSRF}",
        "X-CSRFToken": CSRF,
    }


class Reviewer:
    def __init__(self, http: Http, times: dict[str, list[float]], errors: list[object]) -> None:
        self.http, self.times, self.errors = http, times, errors
        self.cards, self.dealt, self.cursor = deque[list[str]](), list[str](), ""
        self.fetch()

    def timed(self, name: str, *request: object) -> str:
        started = time.perf_counter()
        try:
            status, content = self.http.send(*request)
        except OSError as error:
            status, content = 599, str(error).encode()
        self.times[name].append(1000 * (time.perf_counter() - started))
        if status >= 300:
            self.errors.append((name, status, content[:200]))
        return content.decode()

    def fetch(self) -> None:
        query = f"cursor={self.cursor}&count={2 * AHEAD - len(self.cards)}&skip={'+'.join(self.dealt[-60:])}"
        for card in self.timed("next bags", f"/p/p/review/cards/?{query}").split("<article")[1:]:
            key, self.cursor = (re.findall(rf'data-{name}="(.*?)"', card)[0] for name in ("key", "cursor"))
            self.dealt.append(key)
            if labels := re.findall(r'data-label="(\d+)"[^>]* data-todo', card):
                self.cards.append(labels)

    def work(self, seconds: int) -> None:
        start, draw = time.monotonic() + random.random(), random.Random()
        phase = draw.randrange(SIDEBAR_SECONDS)
        for second in range(seconds):
            time.sleep(max(0, start + second - time.monotonic()))
            verdict = {"id": f"label-{self.cards[0].pop()}", "verdict": draw.choice(["right", "wrong"])}
            self.timed("verdict", "decisions/", {"token": str(uuid4()), "verdicts": [verdict]})
            if not self.cards[0]:
                self.cards.popleft()
            if len(self.cards) < AHEAD:
                self.fetch()
            if second % SIDEBAR_SECONDS == phase:
                self.timed("sidebar", "/p/p/review/sidebar/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("setup", choices=["embedded", "team"])
    parser.add_argument("--reviewers", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        server = Server(folder / "home", options.setup == "team", RELSIFT_ENTAILMENT_MODELS="")
        token = server.new_owner()
        server.command("import", "p", made_up.write(options.data, 20_000, folder / "first.jsonl"))
        server.command("flag", "p")
        more = made_up.write(options.data, 5_000 * options.seconds, folder / "more.jsonl", seed=1)
        os.environ.update(server.env)
        start_django()
        api, times, errors = Http(server.start(), token), defaultdict[str, list[float]](list), list[object]()
        try:
            team = [
                Reviewer(Http(server, **session_of(f"r{n}")), times, errors) for n in range(options.reviewers)
            ]
            team[0].http("decisions/", {"verdicts": [{"id": "0-1", "verdict": "right"}]})
            jobs = [api("train/", {"model": "pcnn-att", "settings": {"epochs": 1000, "patience": 1000}})]
            wait_until(lambda: api(f"jobs/{jobs[0]['id']}/")["stage"] == "Training")
            jobs.append(api.upload(more))
            wait_until(lambda: api(f"jobs/{jobs[1]['id']}/")["fraction"])
            times.clear()
            threads = [threading.Thread(target=one.work, args=[options.seconds]) for one in team]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            for job in (api(f"jobs/{job['id']}/") for job in jobs):
                print(f"{job['title']}: {job['state']}, {job['fraction']:.0%}, {len(job['epochs'])} epochs")
            print(f"verdicts stored: {api('stats/')['verdicts'] - 1:,}; errors: {len(errors)} {errors[:3]}")
        finally:
            server.stop()
    times["all"] = [one for own in times.values() for one in own]
    for name, own in times.items():
        p95 = quantiles(own, n=20)[-1]
        print(
            f"{name:10} {len(own):6,}: median {median(own):4.0f} ms, p95 {p95:4.0f}, longest {max(own):5.0f}"
        )


if __name__ == "__main__":
    main()
