"""Rubricator from Python: read and write corpora, measure agreement, use a model, and drive a server.

Importing it loads neither Django nor torch. The manual is docs/python.md.
"""

from annotator.corpus.agreement.figures import Figures
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Answer, Link, Markup, Span
from annotator.corpus.scheme import Scheme
from rubricator.client import Client, Job, Project
from rubricator.contexts import Context, Corpus
from rubricator.errors import (
    AuthenticationError,
    DataLossWarning,
    ImportQuestion,
    JobFailed,
    JobTimeout,
    ServerError,
    ServerUnavailable,
)
from rubricator.figures import agreement
from rubricator.files import WriteReport, read, write
from rubricator.model import Model, load_model

__all__ = [
    "Answer",
    "AuthenticationError",
    "Client",
    "Context",
    "Corpus",
    "DataLossWarning",
    "Figures",
    "ImportQuestion",
    "InputError",
    "Job",
    "JobFailed",
    "JobTimeout",
    "Link",
    "Markup",
    "Model",
    "Project",
    "Scheme",
    "ServerError",
    "ServerUnavailable",
    "Span",
    "WriteReport",
    "agreement",
    "load_model",
    "read",
    "write",
]
