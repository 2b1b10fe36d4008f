import json

import pytest
from click.testing import CliRunner
from django.contrib.auth.models import User
from django.test import Client

from annotator.models import Job
from annotator.services.people import accounts
from annotator.services.project import demo
from annotator.services.running import jobs
from mlcore import formats
from mlcore.formats import spert
from mlcore.formats.writing import Contents
from tests.made_up import described
from webapp.celery import app  # noqa: F401  (jobs are sent through it)
from webapp.cli import main


@pytest.fixture(autouse=True)
def database(transactional_db):
    """Jobs commit as they go, and beat from a second thread."""


class Commands:
    """The command line, in this process."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    def __call__(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def fails(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code != 0, result.stdout
        return result.stderr

    def file(self, name, *lines):
        path = self.folder / name
        path.write_text("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines))
        return path

    def load(self, *rows, project="p", options=()):
        return self("import", project, self.file("rows.jsonl", *rows), *options)

    def review(self, *lines, project="p"):
        return self("review", project, self.file("verdicts.csv", "id,verdict,relation", *lines))

    def lines(self, command, *options, project="p"):
        result = self.run(command, project, "--limit", 0, *options)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout_bytes.splitlines()]

    def queue(self, *options, project="p"):
        return self.lines("queue", *options, project=project)

    def flags(self):
        return {line["id"]: line["p_wrong"] for line in self.queue()}

    def audit(self, verdict_on, *options):
        """Draw a sample, judge all of it and return the report."""
        pk = self("audit", "p", *options)["id"]
        answers = [f"{line['id']},{verdict_on(line)}" for line in self.queue("--audit", pk)]
        self("review", "p", self.file("audit.csv", "id,verdict,relation", *answers), "--audit", pk)
        return self("audit", "p")

    def export(self, *options, project="p"):
        path = self.folder / "export.jsonl"
        self("export", project, "--format", "opennre", "-o", path, *options)
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    def claims(self, *options, project="p"):
        return sorted(
            (r["h"]["name"], r["relation"], r["t"]["name"]) for r in self.export(*options, project=project)
        )

    def load_demo(self, project="p"):
        self("relations", project, demo.FILES / "relations.csv")
        self("kb", project, demo.FILES / "names.csv", demo.FILES / "triples.csv")
        self("import", project, demo.FILES / "corpus.jsonl")
        return self("align", project)

    def load_documents(self, documents, *options, project="p"):
        with (self.folder / "documents.json").open("wb") as file:
            spert.write(documents, file, Contents())
        return self("import", project, self.folder / "documents.json", *options)

    def annotations(self, *options, project="p"):
        """Each exported document's mentions and relations, by their words."""
        self("export", project, "--format", "spert", "-o", self.folder / "export.json", *options)
        return [described(document) for document in formats.read(self.folder / "export.json")]

    def train(self, *options, project="p"):
        return self("train", project, "--model", "pcnn-att", "--set", "epochs=2", *options)


@pytest.fixture
def relsift(tmp_path):
    return Commands(tmp_path)


@pytest.fixture
def row():
    def make(id, text, head, relation, tail, **extra):
        def mention(name):
            return {"name": name, "id": name, "pos": [text.index(name), text.index(name) + len(name)]}

        return {"text": text, "h": mention(head), "t": mention(tail), "relation": relation, **extra} | (
            {} if id is None else {"id": id}
        )

    return make


@pytest.fixture
def noisy(relsift, row):
    """Loads 40 labels for each wording, and returns whether each id's label is right."""
    wordings = {
        "born": ("was born in", "born_in", True),
        "native": (", a native of", "born_in", True),
        "visited": ("once visited", "born_in", False),
        "founded": ("founded", "founded", True),
        "sued": ("sued", "founded", False),
        "saw": ("never heard of", "NA", True),
    }
    rows, right = [], {}
    for name, (words, relation, true) in wordings.items():
        for n in range(40):
            head, tail = f"H{name[0]}{name[-1]}{n}", f"T{name[0]}{name[-1]}{n}"
            rows.append(row(f"{name}-{n}", f"{head} {words} {tail}.", head, relation, tail))
            right[f"{name}-{n}"] = true
    relsift.load(*rows)
    return right


@pytest.fixture
def owner():
    return User.objects.create(username="ada", is_superuser=True)


@pytest.fixture
def browser(owner):
    client = Client()
    client.force_login(owner)
    return client


class Api:
    def __init__(self, user):
        self.client = Client(headers={"Authorization": f"Bearer {accounts.create_token(user, 'tests')}"})

    def get(self, path, **query):
        response = self.client.get(f"/api/projects/p/{path}", query)
        assert response.status_code == 200, response.content
        return response.getvalue() if response.streaming else response.json()

    def post(self, path, status=201, **body):
        response = self.client.post(f"/api/projects/p/{path}", body, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json()

    def decide(self, label, verdict, relation="", **rest):
        return self.post(
            "decisions/", verdicts=[{"id": label, "verdict": verdict, "relation": relation}], **rest
        )

    def edit(self, document, *edits, status=201):
        return self.post(f"documents/{document}/edits/", status, edits=edits)

    def finish(self, job):
        """Be the worker."""
        while waiting := Job.objects.filter(state="queued").last():
            jobs.run_queued(waiting.pk)
        return self.get(f"jobs/{job['id']}/")


@pytest.fixture
def api(owner):
    return Api(owner)
