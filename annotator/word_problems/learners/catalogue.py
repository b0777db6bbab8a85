"""The word-problem learners' entries for the table of learners. Web processes import this, so it loads no torch."""

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import ExpressionLabels, Scheme
from annotator.word_problems.field_type import expression_field
from mlbackend.learners.catalogue import AnswerLearnerSpec, LearnerSpec
from mlbackend.learners.options import LearnerOption


def labels_of(scheme: Scheme) -> ExpressionLabels:
    if not ((field := expression_field(scheme)) and field.labels):
        raise InputError(
            "This learner is for word problems. It needs a scheme with an expression field and its labels."
        )
    return field.labels


def _relevance(path: str, method: str, *, neural: bool = False) -> LearnerSpec:
    path, summary = f"{__package__}.relevance.{path}", f"for word problems, {method}"
    return LearnerSpec(path, summary, uses_encoder=neural, random=neural, check_scheme=labels_of)


def _span_learners(scheme: Scheme) -> tuple[str, str] | None:
    """These predict only the expression field's own labels, so a scheme with more needs a general tagger."""
    labels = field.labels if (field := expression_field(scheme)) else None
    return ("relevance", "svm-joint") if labels and len(scheme.labels) == len(labels.__struct_fields__) else None


RELEVANCE = _relevance("encoded:RelevanceTagger", "a frozen transformer with trained heads", neural=True)
SVM = _relevance("linear:Svm", "an SVM on a sentence's words")
SVM_SIMILARITY = _relevance("linear:SvmWithSimilarity", "an SVM that also has the similarity to the question")
SVM_JOINT = _relevance("linear:JointSvm", "a Boltzmann machine over an SVM's scores")
BBR = _relevance("linear:Bbr", "Bayesian logistic regression on a sentence's words")
BBR_SIMILARITY = _relevance(
    "linear:BbrWithSimilarity", "Bayesian logistic regression with the similarity to the question"
)
BBR_JOINT = _relevance("linear:JointBbr", "a Boltzmann machine over Bayesian logistic regression")
# What the `irrelevance` command compares by default: the published methods from the simplest up, and then ours.
RELEVANCE_LEARNERS = ["svm", "svm-similarity", "svm-joint", "bbr", "bbr-similarity", "bbr-joint", "relevance"]

GENERATOR = LearnerOption("generator", "", "Any encoder-decoder on Hugging Face, for expressions.", setting="GENERATOR")
EPOCHS = LearnerOption("epochs", 0, "How many epochs the generator trains for.", bounds=(1, 1000), command_only=True)
ANSWER_LEARNER = f"{__package__}.generate_and_rank.learner:GenerateAndRank"
GENERATE_AND_RANK = AnswerLearnerSpec(
    ANSWER_LEARNER,
    options=(GENERATOR, EPOCHS),
    pretrained=GENERATOR,
    answers_are="expressions",
    span_learners=_span_learners,
)
