"""Reading a pretrained model's files with transformers, and saying what is wrong with them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.learners.downloads import Unusable, local_folder, missing_from

logger = logging.getLogger(__name__)

_LOCAL = {"local_files_only": True, "trust_remote_code": False}


class ModelFiles:
    def __init__(self, folder: Path) -> None:
        import transformers  # Takes seconds, and cached features don't need it.

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.folder, self.transformers = folder, transformers
        self.config: Any = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)

    def tokenizer(self, **options: Any) -> Any:
        tokenizer = self.transformers.AutoTokenizer.from_pretrained(self.folder, **_LOCAL, **options)
        # A tokenizer still loads if its vocabulary files are missing, and then treats every word as unknown.
        if len(tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens}) < 2:
            raise Unusable("has a tokenizer without a vocabulary, which would find every word unknown")
        return tokenizer

    def network(self, *, encoder_only: bool = False) -> Any:
        """Loads the network with `self.config`, including any changes that the caller has made to it."""
        library, cut = self.transformers, encoder_only and self.config.is_encoder_decoder
        loads_alone = cut and type(self.config) in library.MODEL_FOR_TEXT_ENCODING_MAPPING
        network, report = (library.AutoModelForTextEncoding if loads_alone else library.AutoModel).from_pretrained(
            self.folder,
            config=self.config,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **_LOCAL,
        )
        # Missing weights would be drawn at random. A masked language model has no pooler, and none is used here.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise Unusable(f"has weights that don't fit its config.json ({missing[0]} is missing)")
        return network.get_encoder() if cut and not loads_alone else network


@contextmanager
def model_files(name: str, kind: str, failure: type[EncoderUnavailable]) -> Iterator[ModelFiles]:
    """Whatever goes wrong with the files inside the block is raised as a `failure` that names the cause."""
    try:
        folder = local_folder(name)
    except Unusable as cause:
        raise failure(f"The {kind} {name} {cause}") from cause
    try:
        if missing := missing_from(folder):
            raise Unusable(missing)
        yield ModelFiles(folder)
    except Unusable as cause:
        raise failure(f"The {kind} {name} {cause}") from cause
    except SafetensorError as error:
        raise failure(f"The {kind} {name} has a weights file that is damaged or cut short (in {folder})") from error
    except Exception as error:  # Each architecture raises its own kinds of error.
        logger.debug("Loading %s failed", name, exc_info=True)
        cause_line = str(error).strip().partition("\n")[0].rstrip(".")[:300]
        raise failure(f"The {kind} {name} could not be loaded ({type(error).__name__}: {cause_line})") from error
