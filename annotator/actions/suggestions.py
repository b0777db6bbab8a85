"""Which suggestion an annotator is shown."""

from annotator.corpus.markup import Markup
from annotator.corpus.validation import faults
from annotator.models import Annotation, Context, Suggestion
from annotator.queries.editor import is_blind
from annotator.queries.next_context import suggestion_for


def suggested_markup(context: Context) -> Markup | None:
    return Suggestion.objects.filter(context=context).values_list("markup", flat=True).first()


def refresh_suggestion(annotation: Annotation) -> None:
    """Shows the current model's suggestion on an open context, unless the person has started from an earlier one.

    We later compare their work with the stored suggestion, so it must be the one that they worked from.
    """
    if annotation.state == Annotation.State.SUBMITTED or is_blind(annotation) or _has_worked_from_one(annotation):
        return
    suggestion = suggestion_for(annotation.context_id)
    if not suggestion or suggestion.model_number == annotation.model_number:
        return
    # A round that is tied to an older scheme may lack some of the model's labels.
    if faults(suggestion.markup, annotation.context.text, annotation.scheme.definition):
        return
    # Check the version: a save since the annotation was fetched may have accepted the old suggestion.
    unchanged = Annotation.objects.filter(pk=annotation.pk, version=annotation.version)
    if unchanged.update(suggestion=suggestion.markup, model_number=suggestion.model_number):
        annotation.suggestion, annotation.model_number = suggestion.markup, suggestion.model_number


def _has_worked_from_one(annotation: Annotation) -> bool:
    shown = annotation.suggestion
    return shown is not None and not shown.is_empty and (bool(annotation.rejected) or not annotation.markup.is_empty)
