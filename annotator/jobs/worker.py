"""The Celery side of a worker: one task, and the sweeper on a thread beside it."""

import logging
import threading
import time
from itertools import count
from typing import Any

from celery.signals import worker_ready
from django.db import close_old_connections, connection
from kombu.transport import sqlalchemy

from annotator.jobs import runner, sweeper
from annotator.jobs.broker import RUN_JOB, app

logger = logging.getLogger(__name__)

_TICK_SECONDS, _TICKS_PER_SWEEP = 0.2, 10

# The embedded broker is asked for messages once a second, and refuses the option that would change that.
sqlalchemy.Transport.polling_interval = _TICK_SECONDS


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    close_old_connections()
    runner.run(job_id)


@worker_ready.connect
def start_sweeping(**_: Any) -> None:
    """Every worker of the default queue sweeps. Each step is a conditional update, so several do no harm."""
    if "default" in app.amqp.queues.consume_from:
        threading.Thread(target=_sweep_for_ever, daemon=True).start()


def _sweep_for_ever() -> None:
    for tick in count():
        try:
            (sweeper.send_waiting if tick % _TICKS_PER_SWEEP else sweeper.sweep)()
        except Exception:
            logger.exception("The sweeper failed, and will try again")
            connection.close()
        time.sleep(_TICK_SECONDS)
