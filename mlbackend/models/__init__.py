from mlbackend.models.doubts import Doubt
from mlbackend.models.learning import Learning, ModelReport, Placement, TrainedModel, Trial
from mlbackend.models.map import MapRow, MapState, MinedPaper

__all__ = ["Doubt", "Learning", "MapRow", "MapState", "MinedPaper", "ModelReport", "Placement", "TrainedModel", "Trial"]
