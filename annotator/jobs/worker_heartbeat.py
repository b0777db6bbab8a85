"""Keeps a worker's row up to date, so that pages and health checks know that it is alive."""

import os
import socket
import time
from typing import Any

from django.utils import timezone

from annotator.jobs import broker
from annotator.jobs.runner import HEARTBEAT_SECONDS
from annotator.models import Worker


class WorkerHeartbeat:
    def __init__(self, queues: list[str]) -> None:
        self.queues = queues
        self.job_id: int | None = None
        self._started = timezone.now()
        self._identity: dict[str, Any] = {"host": socket.gethostname(), "process": os.getpid()}
        self._beaten = self._steady_since = 0.0

    def beat_if_due(self) -> None:
        if time.monotonic() - self._beaten < HEARTBEAT_SECONDS:
            return
        state = {"started": self._started, "job_id": self.job_id, "reaches_broker": broker.is_reachable()}
        for queue in self.queues:
            Worker.objects.update_or_create(**self._identity, queue=queue, defaults=state | {"seen": timezone.now()})
        if time.monotonic() - self._beaten > 4 * HEARTBEAT_SECONDS:
            self._steady_since = time.monotonic()
        self._beaten = time.monotonic()

    @property
    def is_steady(self) -> bool:
        """Whether our heartbeats have succeeded for a while. If not, other workers may only lack the database too."""
        now = time.monotonic()
        return now - self._beaten < 2 * HEARTBEAT_SECONDS < now - self._steady_since

    def leave(self) -> None:
        Worker.objects.filter(**self._identity).delete()
