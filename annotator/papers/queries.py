"""A project's papers, and how contexts are chosen from them."""

import hashlib
from collections import defaultdict

from django.db.models import Count, Q, QuerySet, Sum

from annotator.corpus.cue_phrases import cue_scorer
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range
from annotator.extensions import model_backend
from annotator.models import Context, Project
from annotator.papers.context_selection import FOCUS, ContextSelector, method_named
from annotator.papers.dedup import DuplicateIndex
from annotator.papers.models import Paper, PaperUpload, UploadedPaper
from annotator.schemes import focus_of

NEW = Q(failure="", same_as="")


def context_selector(project: Project | None, scheme: Scheme, method: str, window: int) -> ContextSelector:
    """This may load a model, so call it only from jobs and commands."""
    focus = focus_of(scheme)
    method = method_named(method, focus)
    if method != FOCUS or not focus:
        return ContextSelector(method, window)
    backend = model_backend()
    trained = backend.get_sentence_scorer(project) if project and backend else None
    means = "the model's sentence classifiers" if trained else "cue phrases"
    sought = f"that hold a likely {focus.holds.name} and end in a likely {focus.ends.name}, by {means}"
    return ContextSelector(method, window, trained or cue_scorer(focus), sought)


def duplicate_index(project: Project | None) -> DuplicateIndex:
    seen = DuplicateIndex()
    for name, hashes in Paper.objects.filter(project=project).values_list("source__name", "fingerprint").iterator():
        seen.add(name, hashes)
    return seen


def listed_papers(project: Project) -> QuerySet[Paper]:
    papers = project.papers.select_related("source").defer(*Paper.BODY)
    return papers.annotate(context_count=Count("source__contexts")).order_by("pk")


def stretches_of(contexts: QuerySet[Context]) -> dict[int, dict[Range, str]]:
    """Map each source's id to its contexts' sentence ranges, and each range to the method that chose it."""
    found: defaultdict[int, dict[Range, str]] = defaultdict(dict)
    for source, metadata in contexts.values_list("source", "metadata").iterator():
        match metadata:
            case {"sentences": [int(first), int(stop)], "chosen_as": str(method)}:
                found[source][first, stop] = method
    return found


def listed_files(upload: PaperUpload) -> QuerySet[UploadedPaper]:
    """List failed files first, since they need attention."""
    return upload.files.defer("paper", "fingerprint").alias(is_sound=Q(failure="")).order_by("is_sound", "pk")


def preview_version(upload: PaperUpload) -> str:
    """Return a value that changes whenever the upload would add different papers or contexts."""
    wanted = upload.files.filter(NEW, left_out=False).order_by("pk").values_list("pk", "chosen")
    return hashlib.sha256(repr([upload.method, *wanted]).encode()).hexdigest()[:16]


def upload_counts(upload: PaperUpload) -> dict[str, int]:
    wanted = NEW & Q(left_out=False)
    return upload.files.aggregate(
        papers=Count("pk", filter=wanted),
        contexts=Sum("context_count", filter=wanted, default=0),
        omitted=Count("pk", filter=NEW & Q(left_out=True)),
        duplicates=Count("pk", filter=~Q(same_as="")),
        failures=Count("pk", filter=~Q(failure="")),
    )
