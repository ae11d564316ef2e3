"""Six real tasks of about a second a run, one to a file."""

from benchmarks.search.tasks import autoencoder, gpt, lenet, photo, rows, vowels

TASKS = {each.TASK.name: each.TASK for each in (lenet, gpt, photo, autoencoder, rows, vowels)}
