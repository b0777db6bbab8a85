import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from annotator.extensions import job_kinds
from annotator.site import processes


class Command(BaseCommand):
    help = "Migrate the database, and run one worker. Start as many of each queue as you like, on any machines."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=sorted({kind.queue for kind in job_kinds().values()}))

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        if settings.EMBEDDED_BROKER:
            raise CommandError("A worker on its own needs Redis: set CELERY_BROKER_URL. Or use `rubricator serve`.")
        os.setpriority(os.PRIO_PROCESS, 0, max(processes.niceness(queue), os.nice(0)))
        command = processes.worker(queue)
        os.execve(command[0], command, os.environ | processes.worker_environment(queue))
