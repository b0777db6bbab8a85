"""What becomes of the models' tables and files in a backup and in a project's archive."""

from annotator.actions.backup.inventory import Inventory
from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from mlbackend.learners.catalogue import LEARNERS, LINKERS
from mlbackend.models import Learning, TrainedModel


def _require_known_methods(alias: str) -> None:
    """Only the names are checked here. A worker reads the weights later, with loaders that run no code."""
    for table in (TrainedModel, Learning):
        for learner, linker in table.objects.using(alias).values_list("learner", "linker").distinct():
            if learner not in LEARNERS or (linker not in LINKERS and (linker or table is TrainedModel)):
                methods = f"{quoted(learner)} and {quoted(linker)}"
                raise InputError(f"This project needs {methods}, which this Rubricator does not both have. Upgrade.")


INVENTORY = Inventory(
    carried=tuple(f"mlbackend.{name}" for name in ("Learning", "TrainedModel", "Placement", "Trial", "Doubt")),
    # It has ids inside its JSON, and is worked out again when the Model page is opened.
    left_behind=("mlbackend.ModelReport",),
    files={"mlbackend.TrainedModel": ("folder", "models")},
    hidden_ids={"mlbackend.Doubt.last_gold": "annotator.Gold", "mlbackend.Doubt.last_revision": "annotator.Revision"},
    nouns={"mlbackend.TrainedModel": "trained model"},
    check=_require_known_methods,
)
