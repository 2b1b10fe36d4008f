"""Runs one queued job, for a worker."""

import sys

import django

from annotator.jobs.lifeline import exit_with_parent

if __name__ == "__main__":
    exit_with_parent()
    django.setup()

    from annotator.services import jobs

    jobs.run_queued(int(sys.argv[1]))
