"""The learners by name. They are dotted paths, so that reading this list loads no torch."""

from dataclasses import dataclass
from typing import Any

from annotator.corpus.scheme import Scheme


@dataclass(frozen=True)
class LearnerSpec:
    path: str
    summary: str
    linker: str = "logistic"
    uses_encoder: bool = False
    # Whether another seed gives another model.
    random: bool = False
    # The learner's own linker where spans may overlap, if it is another.
    overlap_linker: str = ""
    # Whether it needs held-out contexts, and whether a linker fits copies of the learner.
    stops_early: bool = False
    fits_learner: bool = False

    @property
    def method(self) -> str:
        """The summary without what it is for."""
        return self.summary.removeprefix("for word problems, ")


DEFAULT_LEARNER = "quick"
OFFLINE_LEARNER = "crf"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

ANSWER_LEARNER, ANSWERS_FILE = (
    "annotator.word_problems.learners.generate_and_rank.learner:GenerateAndRank",
    "answers.json",
)

_SPANS, _LINKS = "mlbackend.learners.spans", "mlbackend.learners.links"
_RELEVANCE = "annotator.word_problems.learners.relevance"

_ENCODED: dict[str, Any] = {"uses_encoder": True, "random": True}
_RECURRENT: dict[str, Any] = _ENCODED | {"stops_early": True}

LEARNERS = {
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
    "relevance": LearnerSpec(
        f"{_RELEVANCE}.encoded:RelevanceTagger",
        "for word problems, a frozen transformer with trained heads",
        **_ENCODED,
    ),
    **{
        name: LearnerSpec(f"{_RELEVANCE}.linear:{kind}", f"for word problems, {summary}")
        for name, kind, summary in (
            ("svm", "Svm", "an SVM on a sentence's words"),
            ("svm-similarity", "SvmWithSimilarity", "an SVM that also has the similarity to the question"),
            ("svm-joint", "JointSvm", "a Boltzmann machine over an SVM's scores"),
            ("bbr", "Bbr", "Bayesian logistic regression on a sentence's words"),
            ("bbr-similarity", "BbrWithSimilarity", "Bayesian logistic regression with the similarity to the question"),
            ("bbr-joint", "JointBbr", "a Boltzmann machine over Bayesian logistic regression"),
        )
    },
}
LINKERS = {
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

# Those of Heffernan and Teufel, in the order of their tables.
PUBLISHED_LEARNERS = ["biaffine", "bilstm-crf", "hmm"]
PUBLISHED_LINKERS = ["most-frequent", "nb-bow", "nb-sbert", "svm-bow", "svm-sbert", "mlp-bow", "mlp-sbert", "nrtm"]
# Those of Hughes, Hastings and Britt, in the order of their table, after the baselines.
ESSAY_METHODS = [
    "commonest-label+adjacent", "window", "crf", "hmm", "perceptron",
    "gru+word-tagger", "gru+stacked", "gru+shift-reduce",
]  # fmt: skip
# The steps of the slides on irrelevant sentences, and then ours.
RELEVANCE_LEARNERS = ["svm", "svm-similarity", "svm-joint", "bbr", "bbr-similarity", "bbr-joint", "relevance"]


def _is_about_word_problems(scheme: Scheme) -> bool:
    labels = scheme.expression and scheme.expression.labels
    return bool(labels and len(scheme.labels) == len(labels.__struct_fields__))


def default_learner(scheme: Scheme) -> str:
    """`relevance` knows only an expression field's labels, so a scheme with others needs a tagger."""
    return "relevance" if _is_about_word_problems(scheme) else DEFAULT_LEARNER


def offline_learner(scheme: Scheme) -> str:
    return "svm-joint" if _is_about_word_problems(scheme) else OFFLINE_LEARNER


def default_linker(learner: str, scheme: Scheme) -> str:
    entry = LEARNERS[learner]
    return entry.overlap_linker if scheme.overlap and entry.overlap_linker else entry.linker
