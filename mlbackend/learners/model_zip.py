"""The zip file of an exported model: a manifest, a scheme and a folder of weights."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from safetensors import SafetensorError

from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.markup import MarkupBuilder
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.text import Text
from annotator.corpus.wording import quoted
from mlbackend.learners.catalogue import LEARNERS, LINKERS, stored_options
from mlbackend.learners.contract import Setup
from mlbackend.learners.options import Options, ShortText
from mlbackend.learners.pipeline import Pipeline

MANIFEST, SCHEME, WEIGHTS = archives.MODEL_MANIFEST, "scheme.toml", "weights"
_MAX_DESCRIPTION_BYTES = 10 * 2**20
_TRIAL_TEXT = Text.from_words([["A", "first", "sentence", "."], ["And", "another", "."]])


class ModelManifest(Struct, frozen=True, omit_defaults=True):
    format: Literal["rubricator-model"]
    version: Literal[1]
    project: Annotated[ShortText, Meta(min_length=1)]
    learner: ShortText
    linker: ShortText
    encoder: ShortText
    sentence_encoder: ShortText
    contexts: Annotated[int, Meta(ge=0, lt=2**31)]
    # Without the encoder, which has had its own key since the first release.
    options: Options = {}


class UnpackedModel(NamedTuple):
    manifest: ModelManifest
    scheme: Scheme
    weights: Path


def unpack(archive: Path, name: str, scratch: Path) -> UnpackedModel:
    """`name` is what error messages call the file."""
    folder = archives.unpack(archive, name, scratch / "model")
    parts = [folder / MANIFEST, folder / SCHEME]
    if not all(part.is_file() and part.stat().st_size <= _MAX_DESCRIPTION_BYTES for part in parts):
        raise InputError(f"this is not a model that Rubricator exported: it lacks {MANIFEST} or {SCHEME}", name)
    try:
        manifest = msgspec.json.decode(parts[0].read_bytes(), type=ModelManifest)
        scheme = read_scheme(parts[1].read_text(encoding="utf-8"), f"{name}/{SCHEME}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"this model is damaged, or from a later Rubricator: {error}", name) from error
    if manifest.learner not in LEARNERS or manifest.linker not in LINKERS:
        methods = f"{quoted(manifest.learner)} and {quoted(manifest.linker)}"
        raise InputError(f"this model needs {methods}, which this Rubricator does not both have", name)
    known = stored_options()
    try:
        options = {key: known[key].parse(value) for key, value in manifest.options.items()}
    except (KeyError, InputError) as error:
        raise InputError("this model has an option that is damaged, or that no learner here has", name) from error
    return UnpackedModel(msgspec.structs.replace(manifest, options=options), scheme, folder / WEIGHTS)


def load_checked(model: UnpackedModel, name: str, setup: Setup) -> Pipeline:
    """Loads the model and tries it on a short text, so that damaged weights are reported now."""
    setup = replace(setup, options=model.manifest.options)
    try:
        pipeline = Pipeline.load(model.manifest.learner, model.manifest.linker, model.weights, setup)
        pipeline.predict([_TRIAL_TEXT])
        # The learner may find no spans in that text, so give the linker some.
        for kind in model.scheme.relations.values():
            marks = MarkupBuilder("imported")
            for label, token in zip((*kind.sources[:1], *kind.targets[:1]), _TRIAL_TEXT.tokens, strict=False):
                marks.span(label, token)
            pipeline.links.link(_TRIAL_TEXT, marks.build())
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"this model's weights are damaged ({type(error).__name__})", name) from error
    return pipeline
