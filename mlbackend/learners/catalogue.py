"""The learners by name. They are dotted paths, so that reading this list loads no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    path: str
    summary: str
    linker: str = "logistic"
    uses_encoder: bool = False
    # Whether another seed gives another model.
    random: bool = False


DEFAULT_LEARNER = "quick"
OFFLINE_LEARNER = "crf"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_SPANS, _LINKS = "mlbackend.learners.spans", "mlbackend.learners.links"

LEARNERS = {
    "quick": Entry(f"{_SPANS}.quick:QuickTagger", "a frozen transformer with a trained head", "logistic", True, True),
    "accurate": Entry(f"{_SPANS}.accurate:AccurateTagger", "a fine-tuned transformer", "semantic", True, True),
    "crf": Entry(f"{_SPANS}.crf:WordCrf", "a CRF on word features"),
    "hmm": Entry(f"{_SPANS}.hmm:HiddenMarkovTagger", "a first-order hidden Markov model"),
    "bilstm-crf": Entry(f"{_SPANS}.bilstm_crf:BiLstmCrf", "a BiLSTM-CRF with a character CNN", "logistic", True, True),
    "biaffine": Entry(f"{_SPANS}.biaffine:Biaffine", "a biaffine model, whose spans may nest", "logistic", True, True),
}
LINKERS = {
    "logistic": Entry(f"{_LINKS}.logistic:LogisticLinker", "logistic regression on pairs of spans"),
    "semantic": Entry(f"{_LINKS}.semantic:SemanticLinker", "logistic regression that also weighs their meaning"),
    "most-frequent": Entry(f"{_LINKS}.published:MostFrequentLinker", "the commoner answer for every pair"),
    "nb-bow": Entry(f"{_LINKS}.published:BayesOnWords", "Naive Bayes on a bag of words"),
    "nb-sbert": Entry(f"{_LINKS}.published:BayesOnEmbeddings", "Naive Bayes on sentence embeddings"),
    "svm-bow": Entry(f"{_LINKS}.published:SvmOnWords", "an SVM on a bag of words"),
    "svm-sbert": Entry(f"{_LINKS}.published:SvmOnEmbeddings", "an SVM on sentence embeddings"),
    "mlp-bow": Entry(f"{_LINKS}.published:MlpOnWords", "an MLP on a bag of words", random=True),
    "mlp-sbert": Entry(f"{_LINKS}.published:MlpOnEmbeddings", "an MLP on sentence embeddings", random=True),
    "nrtm": Entry(f"{_LINKS}.published:TopicLinker", "a neural relational topic model", random=True),
}

# Those of Heffernan and Teufel, in the order of their tables.
PUBLISHED_LEARNERS = ["biaffine", "bilstm-crf", "hmm"]
PUBLISHED_LINKERS = ["most-frequent", "nb-bow", "nb-sbert", "svm-bow", "svm-sbert", "mlp-bow", "mlp-sbert", "nrtm"]
