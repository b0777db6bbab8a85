"""Agreement between annotators, worked out by the code behind `rubricator agreement`."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from annotator.corpus.agreement.figures import ASSISTED_WORK, BLIND_WORK, Figures, left_out_lines
from annotator.corpus.agreement.report import report
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import GOLD
from annotator.corpus.markup import used_suggestions
from annotator.corpus.wording import counted
from rubricator.contexts import Context, SchemeChoice, as_contexts, grouped_by_id, scheme_for
from rubricator.errors import DataLossWarning, ImportQuestion
from rubricator.files import read
from rubricator.options import StrPath


def agreement(
    work: Mapping[str, Iterable[Context] | StrPath] | Iterable[Context],
    scheme: SchemeChoice = "",
    *,
    assisted: bool = False,
) -> Figures:
    """Measures agreement on the contexts that at least two people marked.

    `work` maps each name to that person's contexts or file. It may also be one list of contexts that name their
    annotators. Work with accepted suggestions is left out; `assisted=True` measures the contexts that have some.
    """
    contexts = _named(work, scheme) if isinstance(work, Mapping) else _already_named(work)
    chosen = scheme_for(contexts, scheme)
    shared, alone, with_suggestions = [], 0, 0
    now = datetime.now(UTC)
    for number, group in enumerate(grouped_by_id(contexts, chosen)):
        markups = {copy.annotator: copy.markup for copy in group if copy.markup}
        blind = {name: markup for name, markup in markups.items() if not used_suggestions(markup)}
        if not assisted:
            with_suggestions += len(markups) - len(blind)
            markups = blind
        elif len(blind) == len(markups):
            continue
        if len(markups) > 1:
            shared.append(SharedContext(number, group[0].segmented, markups, now))
        alone += len(markups) == 1

    if alone:
        left_out = f"Left out {counted(alone, 'context')} with only one annotation, and compared {len(shared):,}."
        warnings.warn(f"{left_out} Contexts are matched by id.", DataLossWarning, stacklevel=2)
    elif not contexts:
        raise InputError("There are no contexts to compare.")

    figures: Figures = {
        "scope": ASSISTED_WORK if assisted else BLIND_WORK,
        **report(shared, sorted({name for one in shared for name in one.markups}), chosen).figures,
        "left_out": left_out_lines(alone, with_suggestions),
        "rubric_changes": [],
    }
    # Going through JSON turns tuples into lists, so that the result equals what the command prints.
    return json.loads(json.dumps(figures))


def _named(work: Mapping[str, Iterable[Context] | StrPath], scheme: SchemeChoice) -> list[Context]:
    by_name = {name: _contexts_of(name, theirs, scheme) for name, theirs in work.items()}
    # A context without an id is called FILE#POSITION. Where each person has one file, the position alone matches them.
    one_file_each = all(len({context.file for context in theirs}) <= 1 for theirs in by_name.values())
    return [
        replace(context, annotator=str(name), id=_without_file(context) if one_file_each else context.id)
        for name, theirs in by_name.items()
        for context in theirs
    ]


def _contexts_of(name: str, theirs: Iterable[Context] | StrPath, scheme: SchemeChoice) -> list[Context]:
    if not isinstance(theirs, str | os.PathLike):
        return as_contexts(theirs)
    try:
        return read(theirs, scheme=scheme, annotator=str(name))
    except ImportQuestion as question:
        question.args = (f"Read the files of {name} with rubricator.read(), and pass the result. {question}",)
        raise


def _without_file(context: Context) -> str:
    return context.id.removeprefix(context.file) if context.id.startswith(f"{context.file}#") else context.id


def _already_named(work: Iterable[Context]) -> list[Context]:
    """Gold is nobody's annotation, so only its text is kept."""
    contexts = list(work)
    if any(isinstance(one, list) for one in contexts) or not any(one.annotator for one in as_contexts(contexts)):
        raise InputError(
            "These contexts name no annotator. Pass a dict such as {'a': contexts, 'b': others}, "
            "or contexts that were read with by_annotator=True."
        )
    return [replace(context, markup=None) if context.annotator in ("", GOLD) else context for context in contexts]
