"""Encoders of several architectures, a few kilobytes each, with random weights."""

import io

import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

SENTENCES = ["The parser fails on tweets .", "We propose a new parser , and it is quick ."]
_SPECIAL = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
_IDS = {"vocab_size": 320, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
_BERT = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16, **_IDS}
_HALF = {"layers": 2, "attention_heads": 2, "ffn_dim": 16}
SHAPES = {
    "bert": _BERT | {"max_position_embeddings": 40},
    "modernbert": _BERT | {"cls_token_id": 0, "sep_token_id": 2},
    "longformer": _BERT | {"attention_window": [8] * 4, "max_position_embeddings": 514},
    "big_bird": _BERT | {"block_size": 2, "num_random_blocks": 1, "sep_token_id": 2},
    "xlnet": {"d_model": 16, "n_layer": 4, "n_head": 2, "d_inner": 16, **_IDS},
    "albert": _BERT | {"embedding_size": 8},
    "bart": {
        "d_model": 16,
        **_IDS,
        **{f"{side}_{name}": _HALF[name] for side in ("encoder", "decoder") for name in _HALF},
    },
}


def save_encoder(folder, architecture="bert", *, with_tokenizer=True):
    config = transformers.AutoConfig.for_model(architecture, **SHAPES[architecture])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
    if with_tokenizer:
        _byte_level_tokenizer().save_pretrained(folder)
    return folder


def _byte_level_tokenizer():
    """Made as ModernBERT's is: the space before a word is part of its first piece."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=300, special_tokens=[*_SPECIAL.values()], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(SENTENCES, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_SPECIAL)


def save_sentencepiece(folder):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES), model_writer=model, vocab_size=40, hard_vocab_limit=False, minloglevel=2,
        pad_id=0, unk_id=1, bos_id=-1, eos_id=-1, control_symbols=["[CLS]", "[SEP]", "[MASK]"],
    )  # fmt: skip
    (folder / "spiece.model").write_bytes(model.getvalue())
