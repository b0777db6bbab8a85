"""One encoder-decoder with two heads: for an expression's next symbol, and for whether a whole one is right."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from annotator.word_problems.arithmetic.trees import Slot, Tree, in_prefix, slots_of, value_of
from annotator.word_problems.learners.generate_and_rank.problems import END, START, MaskedProblem, Symbols
from mlbackend.learners.contract import AnswerModelUnavailable
from mlbackend.learners.downloads import Unusable
from mlbackend.learners.loading import model_files

MOST_PIECES = 512
BARRED = -1e9
_HEAD_WIDTH, _SIZE_RANKS, _VALUE_FACTS = 256, 8, 6


class EncodedProblems(NamedTuple):
    """Problems after the encoder, a row for each."""

    states: Tensor
    mask: Tensor
    # For each symbol: its input vector for the decoder, and the penalty that forbids it where it is not allowed.
    inputs: Tensor
    bars: Tensor
    # The vector of each of a problem's numbers, for the decoder's pointer.
    keys: Tensor

    def rows(self, which: Tensor) -> "EncodedProblems":
        return EncodedProblems(*(part[which] for part in self))


class DecoderHeads(nn.Module):
    def __init__(self, width: int, embeddings: Tensor) -> None:
        super().__init__()
        self.symbols, self.number = nn.Parameter(embeddings[:-1].clone()), nn.Parameter(embeddings[-1].clone())
        self.size = nn.Embedding.from_pretrained(torch.zeros(_SIZE_RANKS, width), freeze=False)
        self.as_input = nn.Linear(width, embeddings.shape[1])
        self.key, self.query = nn.Linear(width, _HEAD_WIDTH), nn.Linear(width, _HEAD_WIDTH)
        self.write = nn.Linear(width, len(self.symbols))
        self.judge, self.facts = nn.Linear(width, _HEAD_WIDTH), nn.Linear(_VALUE_FACTS, _HEAD_WIDTH)
        self.verdict = nn.Linear(_HEAD_WIDTH + _VALUE_FACTS, 1)


class Network(nn.Module):
    def __init__(self, name: str, symbols: Symbols) -> None:
        super().__init__()
        self.symbols = symbols
        self.tokenizer, self.pretrained = _load(name)
        table = self.pretrained.get_input_embeddings()
        for part in (self.pretrained, self.pretrained.get_encoder(), self.pretrained.get_decoder()):
            part.get_input_embeddings().requires_grad_(False)
        spelt = self.tokenizer([f" {one}" for one in (*symbols.spellings(), "NUM")], add_special_tokens=False)
        embeddings = torch.stack([table(torch.tensor(pieces)).mean(0) for pieces in spelt["input_ids"]])
        self.scale = float(embeddings.std())
        self.heads = DecoderHeads(self.pretrained.config.hidden_size, embeddings)

    def trained(self) -> dict[str, Tensor]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    @torch.no_grad()
    def take(self, weights: dict[str, Tensor]) -> None:
        for name, parameter in self.trained().items():
            parameter.copy_(weights[name].reshape(parameter.shape))

    def can_read(self, problem: MaskedProblem) -> bool:
        most = min(MOST_PIECES, getattr(self.pretrained.config, "max_position_embeddings", MOST_PIECES))
        return bool(problem.numbers) and len(self.tokenizer(problem.masked)["input_ids"]) <= most

    def read(self, problems: Sequence[MaskedProblem]) -> EncodedProblems:
        heads, device = self.heads, self.pretrained.device
        masked = [problem.masked for problem in problems]
        cut = self.tokenizer(masked, padding=True, return_offsets_mapping=True, return_tensors="pt").to(device)
        mask = cut["attention_mask"]
        states = self.pretrained.get_encoder()(input_ids=cut["input_ids"], attention_mask=mask).last_hidden_state

        places = _padded([problem.places for problem in problems], device)[:, :, None]
        pieces = cut["offset_mapping"][:, None]
        inside = ((pieces[..., 0] < places[..., 1]) & (places[..., 0] < pieces[..., 1])).to(states.dtype)
        numbers = _normed(inside @ states) + heads.size(_padded([_size_ranks(one) for one in problems], device))
        fixed = heads.symbols.expand(len(problems), -1, -1)
        inputs = torch.cat([fixed, heads.number + self.scale * heads.as_input(numbers)], 1)
        bars = torch.cat([torch.zeros_like(fixed[..., 0]), BARRED * (inside.sum(2) == 0)], 1)
        bars[:, [START, END]] = BARRED
        return EncodedProblems(states, mask, inputs, bars, heads.key(numbers))

    def decode(
        self, read: EncodedProblems, written: Tensor, cache: Any = None, keeps_cache: bool = False
    ) -> tuple[Tensor, Any]:
        """The state after each symbol, and the cache with which to go on from the last."""
        decoder = self.pretrained.get_decoder()
        # This argument's name differs between releases of transformers 5.
        name = "cache" if "cache" in inspect.signature(decoder.forward).parameters else "past_key_values"
        decoded = decoder(
            inputs_embeds=read.inputs.gather(1, written[..., None].expand(-1, -1, read.inputs.shape[2])),
            encoder_hidden_states=read.states,
            encoder_attention_mask=read.mask,
            use_cache=keeps_cache,
            **{name: cache},
        )
        return decoded.last_hidden_state, decoded.get(name, decoded.get("past_key_values"))

    def next_symbols(self, read: EncodedProblems, states: Tensor) -> Tensor:
        """Scores shaped (row, step, symbol)."""
        states = _normed(states)
        pointed = self.heads.query(states) @ read.keys.mT / _HEAD_WIDTH**0.5
        return torch.cat([self.heads.write(states), pointed], 2).float() + read.bars[:, None]

    def forward(
        self, read: EncodedProblems, problems: Sequence[MaskedProblem], trees: Sequence[Tree]
    ) -> tuple[Tensor, Tensor]:
        """For each row's expression: its log probability as generated, and the ranker's log odds that it is right."""
        device = read.states.device
        ids = [self.symbols.ids(tree) for tree in trees]
        written = _padded([[START, *row, END] for row in ids], device)
        states = self.decode(read, written)[0]
        chances = self.next_symbols(read, states[:, :-1]).log_softmax(2).gather(2, written[:, 1:, None])[..., 0]
        last = states[torch.arange(len(ids)), [len(row) + 1 for row in ids]]
        facts = torch.tensor([_value_facts(*pair) for pair in zip(problems, trees, strict=True)], device=device).float()
        judged = (self.heads.judge(_normed(last)) + self.heads.facts(facts)).tanh()
        odds = self.heads.verdict(torch.cat([judged, facts], 1))[:, 0].float()
        return chances.masked_fill(written[:, 1:] <= END, 0).sum(1), odds


def _load(name: str) -> tuple[Any, Any]:
    with model_files(name, "encoder-decoder", AnswerModelUnavailable) as files:
        if not files.config.is_encoder_decoder:
            raise Unusable("has no decoder")
        # These two dropouts take a third of the time on a CPU. The dropout between layers stays on.
        files.config.attention_dropout = files.config.activation_dropout = 0.0
        return files.tokenizer(padding_side="right"), files.network()


def _padded(rows: Sequence[Sequence[Any]], device: torch.device) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)


def _normed(states: Tensor) -> Tensor:
    return nn.functional.layer_norm(states.float(), states.shape[-1:])


def _size_ranks(problem: MaskedProblem) -> list[int]:
    """Each number's rank by size. Masking hides the sizes, which a subtraction needs."""
    sizes = sorted({number.value for number in problem.numbers}, reverse=True)
    return [min(sizes.index(number.value), _SIZE_RANKS - 1) for number in problem.numbers]


def _value_facts(problem: MaskedProblem, tree: Tree) -> list[bool]:
    """Features of a finished expression's value, for the ranker."""
    value, used = value_of(tree, problem.numbers), slots_of(tree)
    are_whole = all(problem.numbers[at].value.denominator == 1 for at in used)
    return [
        value < 0,
        value == 0,
        are_whole and value.denominator > 1,
        10**6 % value.denominator > 0,
        len(used) < len(problem.numbers),
        len(used) < sum(isinstance(symbol, Slot) for symbol in in_prefix(tree)),
    ]
