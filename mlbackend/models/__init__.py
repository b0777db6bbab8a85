from mlbackend.models.doubts import Doubt
from mlbackend.models.learning import Learning, ModelReport, Placement, TrainedModel, Trial

__all__ = ["Doubt", "Learning", "ModelReport", "Placement", "TrainedModel", "Trial"]
