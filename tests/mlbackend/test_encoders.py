"""Encoders other than the default, and the devices that they run on."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from annotator.corpus.errors import InputError
from annotator.corpus.text import Text
from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.learners.devices import best_device
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.fine_tuning import TunableEncoder
from mlbackend.learners.pretrained import Pretrained
from tests.mlbackend.tiny_encoders import save_encoder, save_sentencepiece


def test_a_tokenizer_that_ignores_the_prefix_space_is_still_given_the_spaces(tmp_path):
    encoder = Pretrained(str(save_encoder(tmp_path, "modernbert")))
    words = ["The", "parser", "🙂", "fails", "on", "日本語", "New York", "."] * 20
    windows = encoder.windows([words])[0]
    read = {}
    for window in windows:
        assert window.words[0] == window.words[-1] == -1
        for word in window.words.unique().tolist()[1:]:
            read.setdefault(word, set()).add(encoder.tokenizer.decode(window.pieces[window.words == word]))
    assert len(windows) > 1
    assert all(f" {word}" in read[at] for at, word in enumerate(words) if at) and read[0] == {"The"}


def test_the_default_sentence_encoder_still_reads_word_by_word(setup):
    encoder, words = Pretrained(setup.encoder), ["It", "is", "n't", "naïve", " ", "<s>", "[SEP]", "."]
    ((window,),) = encoder.windows([words])
    by_word = [encoder.tokenizer(word, add_special_tokens=False)["input_ids"] for word in words]
    assert [window.pieces[window.words == at].tolist() for at in range(len(words))] == by_word


@pytest.mark.parametrize("architecture", ["bert", "modernbert", "longformer", "big_bird", "xlnet", "bart"])
def test_an_architecture_is_read_frozen_and_can_be_tuned(setup, tmp_path, architecture):
    name = str(save_encoder(tmp_path, architecture))
    text = Text.from_words([["A", "short", "one"], ["tweets", "zzz"] * 70])
    (frozen,) = token_vectors([text], replace(setup, encoder=name))
    assert frozen.shape == (143, 16) and np.abs(frozen).sum(1).all()
    encoder = TunableEncoder(name)
    vectors = torch.cat(encoder.vectors(encoder.prepare(text.sentence_words())))
    assert np.allclose(vectors.detach(), frozen, atol=0.02)
    vectors[:, 0].sum().backward()
    assert any(weights.grad is not None and weights.grad.any() for weights in encoder.tuned.parameters())


def test_a_sentencepiece_file_is_enough_for_a_tokenizer(tmp_path):
    save_sentencepiece(save_encoder(tmp_path, "albert", with_tokenizer=False))
    encoder = Pretrained(str(tmp_path))
    ((window,),) = encoder.windows([["new", "parser"]])
    assert encoder.tokenizer.decode(window.pieces[window.words == 1]).strip() == "parser"


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def remove_tokenizer(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()


def swap_vocabulary(folder):
    remove_tokenizer(folder)
    (folder / "vocab.json").write_text("{}")


def cut_weights(folder):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-1000])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (remove_tokenizer, "has no tokenizer files"),
        (swap_vocabulary, "has a tokenizer without a vocabulary"),
        (cut_weights, "damaged or cut short"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "no safetensors weights"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: configure(folder, num_hidden_layers=6), "weights that don't fit its config.json"),
        (lambda folder: configure(folder, model_type="unheard-of"), "could not be loaded.*unheard-of"),
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(tmp_path, spoil, cause):
    spoil(save_encoder(tmp_path))
    with pytest.raises(EncoderUnavailable, match=cause):
        Pretrained(str(tmp_path))


def test_a_device_that_does_not_work_gives_way_to_the_cpu(monkeypatch, caplog):
    # No machine has the first, and the second takes tensors but can't compute with them.
    for name in ("cuda:99", "meta"):
        monkeypatch.setenv("RUBRICATOR_DEVICE", name)
        assert best_device().type == "cpu" and f"The device {name} can't be used" in caplog.text
    monkeypatch.setenv("RUBRICATOR_DEVICE", "graphics card")
    with pytest.raises(InputError, match="Give auto, cpu, cuda"):
        best_device()
