import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotator.corpus.wording import counted, listed
from annotator.models import Worker
from annotator.queries.health import database_is_ready, health


class Command(BaseCommand):
    help = "Say whether the database, the broker and the workers are well, and exit with 1 if not."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--worker", metavar="QUEUE", help="only whether this machine has a live worker of the queue"
        )

    def handle(self, *args: Any, worker: str | None, **options: Any) -> str:
        if not database_is_ready():
            raise CommandError("The database can't be reached, or is not migrated.")
        if worker:
            if not Worker.objects.alive().filter(queue=worker, host=socket.gethostname(), reaches_broker=True).exists():
                raise CommandError(f"This machine has no {worker} worker that is alive and reaches the broker.")
            return "Well."
        if (found := health()).troubles:
            raise CommandError(" ".join(found.troubles))
        return f"Well, with {listed(counted(alive, f'{queue} worker') for queue, alive in found.workers.items())}."
