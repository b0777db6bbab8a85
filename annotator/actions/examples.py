from annotator.actions.schemes import add_example
from annotator.corpus.errors import InputError
from annotator.corpus.examples import write_example
from annotator.models import Context, SchemeVersion, User
from annotator.queries.adjudication import case_of


def make_example(context: Context, dispute_id: str, author: User) -> tuple[str, SchemeVersion]:
    """Add a decided disagreement to the rubric. Returns the label or link type that it is an example of, too."""
    case, text = case_of(context), context.text
    dispute = next((one for one in case.merge.disputes if one.id == dispute_id), None)
    if not dispute or not dispute.decision or dispute.kind == "answer":
        raise InputError("Decide this disagreement first.")
    spans = (dispute.chosen or dispute.options[0]).spans
    example = write_example(text, [text.sentence_at(span.start) for span in spans], case.merge.markup.spans)
    if dispute.kind == "link":
        name = dispute.subject
        verdict = f"“{text.quote(spans[0].fragments)}” is {'linked' if dispute.chosen else 'not linked'}."
    elif dispute.decision.span:
        name, verdict = dispute.decision.span[0], ""
    else:
        name = spans[-1].label
        verdict = "" if dispute.chosen else f"“{text.quote(spans[-1].fragments)}” is no {name}."
    remark = " ".join(filter(None, [verdict, dispute.decision.reason]))
    return name, add_example(context.project, name, f"{example} → {remark}" if remark else example, author)
