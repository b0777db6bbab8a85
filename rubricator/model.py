"""Using an exported model without a server."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MODEL
from annotator.corpus.markup import Markup
from annotator.corpus.wording import counted
from rubricator.contexts import Context, Corpus
from rubricator.options import StrPath, as_path

_TEXTS_AT_ONCE = 64


class Model:
    """A trained model. `load_model` makes one."""

    def __init__(self, archive: Path, encoder: str, glove: Path | None) -> None:
        # Imported here, so that `import rubricator` loads no learning library.
        from mlbackend.learners import model_zip
        from mlbackend.learners.catalogue import SENTENCE_ENCODER
        from mlbackend.learners.contract import Setup

        # The weights and the cache of encoded texts stay on disk for as long as the model is in use.
        scratch = Path(tempfile.mkdtemp(prefix="rubricator-model-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        unpacked = model_zip.unpack(archive, archive.name, scratch)
        self.manifest, self.scheme = unpacked.manifest, unpacked.scheme
        setup = Setup(
            self.scheme,
            encoder or self.manifest.encoder,
            scratch / "features",
            sentence_encoder=self.manifest.sentence_encoder or SENTENCE_ENCODER,
            glove=glove,
        )
        self._pipeline = model_zip.load_checked(unpacked, archive.name, setup)

    def __repr__(self) -> str:
        about = self.manifest
        learnt = f"learnt from {counted(about.contexts, 'context')} in {about.project}"
        return f"<Model {about.learner} with the {about.linker} linker, {learnt}>"

    def predict(self, texts: Iterable[str | Context]) -> list[Markup]:
        """A markup for each text. A context keeps its own sentences and tokens."""
        return [context.markup or Markup() for context in self.mark(texts)]

    def mark(self, texts: Iterable[str | Context]) -> Corpus:
        """The contexts with the model's markup in place of their own. Strings get the ids "1", "2" and so on."""
        if isinstance(texts, str | Context):
            raise TypeError("Pass a list of texts, such as [text].")
        contexts = [_as_context(text, number) for number, text in enumerate(texts, 1)]
        with_words = [context.segmented for context in contexts if context.tokens]
        markups = (
            prediction.markup
            for at in range(0, len(with_words), _TEXTS_AT_ONCE)
            for prediction in self._pipeline.predict(with_words[at : at + _TEXTS_AT_ONCE])
        )
        return Corpus(
            replace(context, markup=next(markups) if context.tokens else Markup(), annotator=MODEL, scheme=self.scheme)
            for context in contexts
        )


def _as_context(text: str | Context, number: int) -> Context:
    if not isinstance(text, str | Context):
        raise TypeError(f"Text {number} is a {type(text).__name__}. Pass strings or contexts.")
    return Context(str(number), text) if isinstance(text, str) else text


def load_model(path: StrPath, *, encoder: StrPath = "", glove: StrPath = "") -> Model:
    """Loads the zip that `rubricator export-model` or the Model page writes.

    `encoder` says where its pretrained encoder is, if that has moved. `glove` is the file of word vectors that it
    learnt from, if any; the default is RUBRICATOR_GLOVE.
    """
    if not (archive := as_path(path)).is_file():
        raise InputError("there is no such file. A model is the zip that the Model page exports", str(path))
    glove = glove or os.environ.get("RUBRICATOR_GLOVE", "")
    return Model(archive, os.fspath(encoder), as_path(glove) if glove else None)
