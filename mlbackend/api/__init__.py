"""The API of models, mistakes and the map."""

from mlbackend.api.learning import ModelSerializer, models

__all__ = ["ModelSerializer", "models"]
