"""The Celery side of a worker: one task, and a thread that sends the worker's heartbeat and runs the sweeper."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any

from celery.signals import celeryd_after_setup, worker_shutdown
from django.db import close_old_connections, connection
from kombu.transport import sqlalchemy

from annotator import disk
from annotator.jobs import runner, sweeper
from annotator.jobs.broker import RUN_JOB, app
from annotator.jobs.job_process import JobProcess
from annotator.jobs.periodic import Periodic
from annotator.jobs.worker_heartbeat import WorkerHeartbeat

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_heartbeat, _jobs = WorkerHeartbeat([]), JobProcess()
# A sweep looks at every project, so with hundreds of them it runs less often.
_sweep = Periodic(lambda: sweeper.sweep(trust_silence=_heartbeat.is_steady), seconds=2)
_hourly = Periodic(sweeper.run_hourly_tasks, seconds=3600)

# kombu polls its SQLite transport once a second, and that transport rejects the `polling_interval` option.
sqlalchemy.Transport.polling_interval = _TICK_SECONDS


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    close_old_connections()
    _heartbeat.job_id = job_id
    try:
        _jobs.run(job_id)
    except runner.TRANSIENT_DB_ERRORS as error:
        logger.warning("Job %s waits for the database: %s", job_id, disk.explain(error))
    finally:
        _heartbeat.job_id = None


@celeryd_after_setup.connect
def start_sweeping(**_: Any) -> None:
    """Starts before the broker is connected, so that a worker can report that it can't reach the broker."""
    _heartbeat.queues = sorted(app.amqp.queues.consume_from)
    threading.Thread(target=_tick_for_ever, daemon=True).start()


@worker_shutdown.connect
def leave(**_: Any) -> None:
    _heartbeat.queues = []
    _jobs.close()
    with suppress(*runner.TRANSIENT_DB_ERRORS):
        _heartbeat.leave()


def _tick_for_ever() -> None:
    while True:
        try:
            _tick()
        except runner.TRANSIENT_DB_ERRORS as error:
            logger.warning("The database can't be used, and will be tried again: %s", disk.explain(error))
            connection.close()
            time.sleep(runner.HEARTBEAT_SECONDS)
        except Exception:
            logger.exception("The sweeper failed, and will try again")
            connection.close()
        time.sleep(_TICK_SECONDS)


def _tick() -> None:
    """Every worker of the default queue sweeps. Each step is a conditional update, so several do no harm."""
    _heartbeat.beat_if_due()
    if "default" in _heartbeat.queues:
        sweeper.send_waiting()
        _sweep.run_if_due()
        _hourly.run_if_due()
