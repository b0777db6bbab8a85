"""The child process that downloads one model into the Hugging Face cache: `python hub_client.py NAME CACHE`.

It prints a JSON line at every sign of life from the hub, and a last one with `finished` or an `error`.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm

CONFIG, WEIGHTS, WEIGHTS_INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
VOCABULARIES = (
    "tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model",
    "spm.model", "tokenizer.model",
)  # fmt: skip
_TOKENIZER_EXTRAS = (
    "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt", "entity_vocab.json"
)  # fmt: skip
NO_SUCH_MODEL = "could not be downloaded, or is no such model or folder"
NO_SAFETENSORS = "has no safetensors weights (pickled ones, such as .bin files, are never loaded)"


def shards_in(index: Path) -> list[str]:
    return sorted({*json.loads(index.read_bytes())["weight_map"].values()})


class _Refusal(Exception):
    pass


class _Download:
    def __init__(self, name: str, cache: str) -> None:
        self.name, self.cache, self.done, self.total = name, cache, 0, 0

    def run(self) -> None:
        """Downloads the weights last, so that a cache with the weights has every other file too."""
        if self._size_of(CONFIG) is None:
            raise _Refusal(NO_SUCH_MODEL)
        self._fetch(CONFIG)
        if size := self._size_of(WEIGHTS):
            weights = {WEIGHTS: size}
        elif self._size_of(WEIGHTS_INDEX):
            weights = {shard: self._size_of(shard) or 0 for shard in shards_in(self._fetch(WEIGHTS_INDEX))}
        else:
            raise _Refusal(NO_SAFETENSORS)
        for file in (*VOCABULARIES, *_TOKENIZER_EXTRAS):
            if self._size_of(file) is not None:
                self._fetch(file)
        self.done, self.total = 0, sum(weights.values())
        for file in weights:
            self._fetch(file)

    def _size_of(self, file: str) -> int | None:
        """None if there is no such file. It is not retried, so a machine without a network is told at once."""
        self._report()
        try:
            return hub.get_hf_file_metadata(hub.hf_hub_url(self.name, file)).size or 1
        except errors.GatedRepoError as error:
            raise _Refusal("could not be downloaded (it is gated: accept its terms, and set HF_TOKEN)") from error
        except errors.HfHubHTTPError as error:
            # Go by the HTTP status alone, since a mirror may not send the hub's own error codes.
            if error.response.status_code in (401, 403, 404):
                return None
            raise

    def _fetch(self, file: str) -> Path:
        report = self._report

        class Counter(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                report(int(n or 0))

        report()
        return Path(hub.hf_hub_download(self.name, file, cache_dir=self.cache, tqdm_class=Counter))

    def _report(self, more: int = 0) -> None:
        self.done += more
        print(json.dumps({"done": self.done, "total": self.total}), flush=True)


def _explained(error: BaseException) -> str:
    if isinstance(error, _Refusal):
        return str(error)
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        return _explained(error.__cause__)
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return f"could not be downloaded ({cause[:200]})"


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main(name: str, cache: str) -> None:
    # Turn SIGTERM into an exception, so that the library deletes its partial file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    # Xet and the default 10 MB chunks report progress so seldom that a slow connection would look stalled.
    constants.HF_HUB_DISABLE_XET, constants.DOWNLOAD_CHUNK_SIZE = True, 2**16
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        _Download(name, cache).run()
        print(json.dumps({"finished": True}), flush=True)
    except Exception as error:
        print(json.dumps({"error": _explained(error)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
