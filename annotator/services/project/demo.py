"""The demo project, built from its files like any other."""

from pathlib import Path

from annotator.models import Project
from annotator.services.imports import alignment, importing, knowledge, relations_table
from annotator.services.modelling import training
from annotator.services.project import projects
from annotator.services.running import jobs, upkeep

NAME = "demo"
FILES = Path(__file__).resolve().parents[2] / "demo"
AUTHOR = "the demo"


def ensure() -> Project:
    """It carries on where an interrupted start left off, and leaves a user's project alone."""
    project = Project.objects.kept().filter(name=NAME).first() or projects.create(NAME)
    if (
        project.jobs.exclude(author__in=[AUTHOR, upkeep.AUTHOR]).exists()
        or project.jobs.filter(kind="train").exists()
    ):
        return project
    jobs.run_here(relations_table.plan(project, [FILES / "relations.csv"], author=AUTHOR))
    jobs.run_here(knowledge.plan(project, [FILES / "names.csv", FILES / "triples.csv"], author=AUTHOR))
    jobs.run_here(importing.plan(project, [FILES / "corpus.jsonl"], author=AUTHOR))
    jobs.run_here(alignment.plan(project, author=AUTHOR))
    jobs.submit(training.plan(project, author=AUTHOR, model="pcnn-att"))
    return project
