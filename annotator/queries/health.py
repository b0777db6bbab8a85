"""Whether the installation can do its work, and if not, why."""

from dataclasses import dataclass
from functools import cache

from django.db import DatabaseError, InterfaceError, connection
from django.db.migrations.executor import MigrationExecutor

from annotator import disk
from annotator.extensions import job_kinds
from annotator.models import Job, Worker

# What happens while a queue has no worker.
_WITHOUT = {"default": "Imports, exports and all other jobs wait", "ml": "Training and suggesting wait"}


@dataclass(frozen=True)
class Health:
    # How many workers are alive on each queue.
    workers: dict[str, int]
    # None where there is no worker to ask.
    broker: bool | None
    disk_has_room: bool = True

    @property
    def troubles(self) -> list[str]:
        if not self.disk_has_room:
            # On a full disk, workers can't write their heartbeats and look dead, so report only the disk.
            return [disk.FULL]
        lacking = [
            f"No {queue} worker is alive. {_WITHOUT.get(queue, 'Its jobs wait')} until one is started."
            for queue, alive in self.workers.items()
            if not alive
        ]
        if self.broker is False:
            lacking.append("The workers can't reach the broker. Jobs wait until it is back.")
        return lacking

    def hold_up(self, job: Job) -> str:
        """Why the job can't start, or "" if it only awaits its turn. All jobs need a default worker to send them."""
        if not self.disk_has_room:
            return "The server's disk is full, so this waits"
        queue = job_kinds()[job.kind].queue if job.kind in job_kinds() else "default"
        if lacking := next((one for one in (queue, "default") if not self.workers.get(one)), None):
            return f"No {lacking} worker is alive, so this waits"
        return "The broker can't be reached, so this waits" if self.broker is False else ""


def health() -> Health:
    alive = list(Worker.objects.alive().values_list("queue", "reaches_broker"))
    queues = sorted({kind.queue for kind in job_kinds().values()})
    workers = {queue: sum(its_queue == queue for its_queue, _ in alive) for queue in queues}
    return Health(workers, any(reaches for _, reaches in alive) if alive else None, disk.has_room())


def database_is_ready() -> bool:
    """Whether the database answers, and has all of this version's migrations."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT app, name FROM django_migrations")
            return _latest_migrations() <= set(cursor.fetchall())
    except (DatabaseError, InterfaceError):
        return False


@cache
def _latest_migrations() -> set[tuple[str, str]]:
    return set(MigrationExecutor(connection).loader.graph.leaf_nodes())
