"""The pages about models."""

from mlbackend.views.model import model_page

__all__ = ["model_page"]
