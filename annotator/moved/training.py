"""The first release took the learners' options by position. `queue_training` takes them by name."""

from typing import Any

from mlbackend.actions.loop import queue_training


def start_training(
    project: Any,
    author: Any = None,
    learner: str = "",
    linker: str = "",
    encoder: str = "",
    only_if_better: bool = False,
    generator: str = "",
) -> Any:
    return queue_training(project, author, learner, linker, only_if_better, encoder=encoder, generator=generator)
