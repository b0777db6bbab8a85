"""Invented word problems, and an encoder-decoder small enough to learn them in seconds."""

import random

from annotator.corpus.demo_notation import read_notation
from annotator.schemes import built_in
from annotator.word_problems.field_type import expression_field

WORD_PROBLEM = built_in("word-problem")
SOLUTION = expression_field(WORD_PROBLEM)

_THINGS = ["apples", "stamps", "shells", "bricks", "candles", "buttons"]
_ASIDES = ["A dog has {} bones.", "The street has {} lamps.", "A clock shows {} hands."]
_KINDS = [
    ("A shop has {a} {things}. {aside}It gets {b} more {things}. How many {things} are there now?", "+"),
    ("A shop has {a} {things}. {aside}It sells {b} {things}. How many {things} are left?", "-"),
    ("A box holds {a} {things}. {aside}There are {b} boxes of {things}. How many {things} are in all boxes?", "*"),
]


def problem(text, expression=None):
    return next(read_notation(f"# one\n{text}" + (f"\n= {expression}" if expression else ""), WORD_PROBLEM))


def notation(size, seed=0):
    """Every other one has an irrelevant sentence."""
    chance, problems = random.Random(seed), []
    for at in range(size):
        template, operator = _KINDS[at % len(_KINDS)]
        aside = f"{chance.choice(_ASIDES).format(chance.randint(2, 9))} " * (at % 2)
        text = template.format(
            a=chance.randint(50, 999), b=chance.randint(10, 49), things=chance.choice(_THINGS), aside=aside
        )
        problems.append(f"# p{seed}-{at}\n{text}\n= NUM0 {operator} NUM{1 + at % 2}\n")
    return "".join(problems)


def problems(size, seed=0):
    return list(read_notation(notation(size, seed), WORD_PROBLEM))


def save_tiny_generator(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BartConfig, BartModel, PreTrainedTokenizerFast

    words = {word for record in problems(60) for word in record.text.words if not word.isdecimal()}
    words = ["<s>", "<pad>", "</s>", "<unk>", *sorted(words), *(f"NUM{at}" for at in range(5))]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>").save_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        BartModel(
            BartConfig(vocab_size=len(words), d_model=32, max_position_embeddings=128, init_std=0.1, **sizes)
        ).save_pretrained(folder)
    return folder
