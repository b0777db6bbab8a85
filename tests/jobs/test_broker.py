import gc

import pytest
from kombu.transport.sqlalchemy import Channel

from annotator.jobs import broker, queue


@pytest.fixture
def without_garbage_collection():
    gc.disable()
    yield
    gc.enable()


def test_checking_the_broker_and_sending_to_it_give_their_connections_back(project, without_garbage_collection):
    assert broker.is_reachable() and broker.is_reachable()
    assert broker.send(queue.enqueue(project, "reindex"))
    ((engine, _),) = Channel._engines.values()
    assert engine.pool.checkedout() == 0
