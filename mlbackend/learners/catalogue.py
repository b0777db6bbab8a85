"""The tables of learners and linkers. An entry names its class by a dotted path, so reading them loads no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from annotator.corpus.field_types import FIELD_TYPES
from annotator.corpus.registry import Registry
from annotator.corpus.scheme import Scheme
from mlbackend.learners.options import ENCODER, LearnerOption


@dataclass(frozen=True)
class LearnerSpec:
    """An entry of LEARNERS or LINKERS. Its name is its key there."""

    path: str
    summary: str
    # The linker that goes with this learner by default.
    linker: str = "logistic"
    # Whether it takes the `encoder` option.
    uses_encoder: bool = False
    # Whether another seed gives another model.
    random: bool = False
    # Replaces `linker` in schemes whose spans may overlap.
    overlap_linker: str = ""
    # Whether it needs held-out contexts for early stopping.
    stops_early: bool = False
    # Whether this linker trains copies of the span learner.
    fits_learner: bool = False
    options: tuple[LearnerOption, ...] = ()
    # Raises an InputError that says why, for a scheme that the learner doesn't suit.
    check_scheme: Callable[[Scheme], object] = lambda scheme: None

    @property
    def method(self) -> str:
        """The summary without an opening such as "for essays, "."""
        return self.summary.partition(", ")[2] if self.summary.startswith("for ") else self.summary

    @property
    def all_options(self) -> tuple[LearnerOption, ...]:
        return (ENCODER, *self.options) if self.uses_encoder else self.options


@dataclass(frozen=True)
class AnswerLearnerSpec:
    """Describes the learner of a field type's answers. `FieldType.learner` is the path of one of these."""

    path: str
    options: tuple[LearnerOption, ...] = ()
    # The option that names its pretrained model, if it needs one. While that is blank, it is not trained.
    pretrained: LearnerOption[str] | None = None
    # Completes the notice "no ... are suggested".
    answers_are: str = "answers"
    # The default and the offline span learner for a scheme with this field, or None for the general ones.
    span_learners: Callable[[Scheme], tuple[str, str] | None] = lambda scheme: None


DEFAULT_LEARNER = "quick"
OFFLINE_LEARNER = "crf"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Every answer learner saves this file. A model without it has no answer learner.
ANSWERS_FILE = "answers.json"

_SPANS, _LINKS = "mlbackend.learners.spans", "mlbackend.learners.links"
_WORD_PROBLEMS = "annotator.word_problems.learners.catalogue"

_ENCODED: dict[str, Any] = {"uses_encoder": True, "random": True}
_RECURRENT: dict[str, Any] = _ENCODED | {"stops_early": True}

_LEARNERS: dict[str, LearnerSpec | str] = {
    "quick": LearnerSpec(
        f"{_SPANS}.quick:QuickTagger", "a frozen transformer with a trained head", overlap_linker="graph", **_ENCODED
    ),
    "accurate": LearnerSpec(
        f"{_SPANS}.accurate:AccurateTagger",
        "a fine-tuned transformer",
        "semantic",
        overlap_linker="graph-panel",
        **_ENCODED,
    ),
    "crf": LearnerSpec(f"{_SPANS}.crf:WordCrf", "a CRF on word features"),
    "hmm": LearnerSpec(f"{_SPANS}.hmm:HiddenMarkovTagger", "a first-order hidden Markov model"),
    "bilstm-crf": LearnerSpec(f"{_SPANS}.bilstm_crf:BiLstmCrf", "a BiLSTM-CRF with a character CNN", **_RECURRENT),
    "biaffine": LearnerSpec(f"{_SPANS}.biaffine:Biaffine", "a biaffine model, whose spans may nest", **_RECURRENT),
    "window": LearnerSpec(
        f"{_SPANS}.window:WindowTagger", "logistic regression on a window of words", uses_encoder=True
    ),
    "perceptron": LearnerSpec(f"{_SPANS}.window:PerceptronTagger", "an averaged structured perceptron", **_ENCODED),
    "gru": LearnerSpec(f"{_SPANS}.gru:GruTagger", "a bidirectional GRU over word vectors", **_RECURRENT),
    "commonest-label": LearnerSpec(f"{_SPANS}.most_frequent:CommonestLabel", "a baseline: each word's commonest label"),
    "relevance": f"{_WORD_PROBLEMS}:RELEVANCE",
    "svm": f"{_WORD_PROBLEMS}:SVM",
    "svm-similarity": f"{_WORD_PROBLEMS}:SVM_SIMILARITY",
    "svm-joint": f"{_WORD_PROBLEMS}:SVM_JOINT",
    "bbr": f"{_WORD_PROBLEMS}:BBR",
    "bbr-similarity": f"{_WORD_PROBLEMS}:BBR_SIMILARITY",
    "bbr-joint": f"{_WORD_PROBLEMS}:BBR_JOINT",
}
_LINKERS: dict[str, LearnerSpec | str] = {
    "logistic": LearnerSpec(f"{_LINKS}.logistic:LogisticLinker", "logistic regression on pairs of spans"),
    "semantic": LearnerSpec(f"{_LINKS}.semantic:SemanticLinker", "logistic regression that also weighs their meaning"),
    "most-frequent": LearnerSpec(f"{_LINKS}.published:MostFrequentLinker", "the commoner answer for every pair"),
    "nb-bow": LearnerSpec(f"{_LINKS}.published:BayesOnWords", "Naive Bayes on a bag of words"),
    "nb-sbert": LearnerSpec(f"{_LINKS}.published:BayesOnEmbeddings", "Naive Bayes on sentence embeddings"),
    "svm-bow": LearnerSpec(f"{_LINKS}.published:SvmOnWords", "an SVM on a bag of words"),
    "svm-sbert": LearnerSpec(f"{_LINKS}.published:SvmOnEmbeddings", "an SVM on sentence embeddings"),
    "mlp-bow": LearnerSpec(f"{_LINKS}.published:MlpOnWords", "an MLP on a bag of words", random=True),
    "mlp-sbert": LearnerSpec(f"{_LINKS}.published:MlpOnEmbeddings", "an MLP on sentence embeddings", random=True),
    "nrtm": LearnerSpec(f"{_LINKS}.published:TopicLinker", "a neural relational topic model", random=True),
    "graph": LearnerSpec(
        f"{_LINKS}.graph:GraphLinker", "a network that weighs neighbouring links together", **_ENCODED
    ),
    "graph-panel": LearnerSpec(f"{_LINKS}.graph:GraphEnsemble", "the mean of three such networks", **_ENCODED),
    "word-tagger": LearnerSpec(
        f"{_LINKS}.word_tagger:WordTaggerLinker", "a GRU that tags words with links", **_RECURRENT
    ),
    "stacked": LearnerSpec(
        f"{_LINKS}.stacked:StackedLinker",
        "logistic regression on the labels that the learner finds",
        fits_learner=True,
        **_ENCODED,
    ),
    "shift-reduce": LearnerSpec(f"{_LINKS}.shift_reduce:ShiftReduceLinker", "a transition-based parser"),
    "adjacent": LearnerSpec(
        f"{_LINKS}.adjacent:AdjacentLinker", "a baseline: the usual link between neighbouring spans"
    ),
}
LEARNERS = Registry[LearnerSpec]("rubricator.learners", _LEARNERS)
LINKERS = Registry[LearnerSpec]("rubricator.linkers", _LINKERS)

# The methods that Heffernan and Teufel compare, in the order of their tables.
PUBLISHED_LEARNERS = ["biaffine", "bilstm-crf", "hmm"]
PUBLISHED_LINKERS = ["most-frequent", "nb-bow", "nb-sbert", "svm-bow", "svm-sbert", "mlp-bow", "mlp-sbert", "nrtm"]
# Two baselines, and then the methods that Hughes, Hastings and Britt compare, in the order of their table.
ESSAY_METHODS = [
    "commonest-label+adjacent", "window", "crf", "hmm", "perceptron",
    "gru+word-tagger", "gru+stacked", "gru+shift-reduce",
]  # fmt: skip


def answer_learner(scheme: Scheme) -> AnswerLearnerSpec | None:
    return resolve_name(scheme.learnt_field.field_type.learner) if scheme.learnt_field else None


def all_options(scheme: Scheme | None = None) -> dict[str, LearnerOption]:
    """The options of every learner, by name. Given a scheme, it leaves out those of other field types' learners."""
    field_types = [field.field_type for field in scheme.fields] if scheme else FIELD_TYPES.values()
    of_answers = [option for one in field_types if one.learner for option in resolve_name(one.learner).options]
    of_spans = [option for spec in (*LEARNERS.values(), *LINKERS.values()) for option in spec.all_options]
    options: dict[str, LearnerOption] = {}
    for option in (*of_spans, *of_answers):
        options.setdefault(option.name, option)
    return options


def stored_options(scheme: Scheme | None = None) -> dict[str, LearnerOption]:
    """The options that a project or a model can store, which are those that the pages and the API offer."""
    return {name: option for name, option in all_options(scheme).items() if not option.command_only}


def _span_learners(scheme: Scheme) -> tuple[str, str]:
    answers = answer_learner(scheme)
    return (answers.span_learners(scheme) if answers else None) or (DEFAULT_LEARNER, OFFLINE_LEARNER)


def default_learner(scheme: Scheme) -> str:
    return _span_learners(scheme)[0]


def offline_learner(scheme: Scheme) -> str:
    """The learner that replaces the default one when the encoder can't be downloaded."""
    return _span_learners(scheme)[1]


def default_linker(learner: str, scheme: Scheme) -> str:
    entry = LEARNERS[learner]
    return entry.overlap_linker if scheme.overlap and entry.overlap_linker else entry.linker
