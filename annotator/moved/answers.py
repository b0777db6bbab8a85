from annotator.corpus.answers import why_not_carried_over
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text


def answers_carry_over(markup: Markup, theirs: Text, ours: Text, scheme: Scheme) -> bool:
    return not why_not_carried_over(markup, theirs, ours, scheme)
