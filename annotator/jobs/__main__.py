"""Runs one queued job, for a worker."""

import os
import sys

import django

from annotator.jobs.lifeline import exit_with_parent

if __name__ == "__main__":
    exit_with_parent()
    if sys.platform != "win32":
        os.nice(10)  # Reviewers come first.
    django.setup()

    from annotator.services import jobs

    jobs.run_queued(int(sys.argv[1]))
