"""A report's figures as a paper would give them."""

from annotator.corpus.agreement.figures import Figures, MeanF1
from annotator.corpus.wording import counted, figure, interval, listed

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
    | {"κ": r"$\kappa$", "α": r"$\alpha$", "−": "$-$", "–": "--", "“": "``", "”": "''", "|": r"\textbar{}"}
)
_MARKDOWN_ESCAPES = str.maketrans({character: f"\\{character}" for character in "\\`*_[]<>|"})


def markdown_text(text: str) -> str:
    return text.translate(_MARKDOWN_ESCAPES)


def markdown_table(rows: list[list[str]]) -> str:
    heading, *body = ["| " + " | ".join(map(markdown_text, row)) + " |" for row in rows]
    return "\n".join([heading, "|---" + "|---:" * (len(rows[0]) - 1) + "|", *body])


def overlap_rows(figures: Figures) -> list[MeanF1]:
    spans = figures["spans"]
    return [
        spans["exact"],
        spans["overlap"],
        *filter(None, [figures["statements"]]),
        *(figures["links"] or {}).values(),
    ]


def caveats(figures: Figures) -> list[str]:
    """Sentences that warn of what the figures leave out."""
    found = list(figures.get("rubric_changes", []))
    for name, layer in figures["layers"].items():
        for fate, count in layer.get("forbidden_links", {}).items():
            if count:
                verb = "leaves out" if fate == "left_out" else "counts"
                found.append(f"The {name} layer {verb} {counted(count, 'link')} that the present rubric doesn't allow.")
        if unasked := layer.get("unasked"):
            missing = counted(unasked, "missing answer")
            found.append(f"The {name} layer leaves out {missing}, where the question was added later.")
    unmeasured = [
        f"{counted(kind['count'], 'disagreement')} on {kind['kind']}s"
        for kind in figures["disagreements"]["kinds"]
        if kind["kind"] in ("attribute", "reference") and kind["count"]
    ]
    if unmeasured:
        found.append(f"These figures don't measure attributes or references, and so miss {listed(unmeasured)}.")
    return found


def paragraph(figures: Figures) -> str:
    if not figures["contexts"]:
        return "Agreement was not measured, since no context was marked blind by two annotators."
    sizes = [size for layer in figures["layers"].values() for size in layer["ratings_per_item"] or []]
    people = len(figures["annotators"])
    each = f", each of them by {_range(str(min(sizes)), str(max(sizes)))}" if sizes and min(sizes) < people else ""
    sentences = [
        f"Agreement was measured on {counted(figures['contexts'], 'context')} that {people} annotators marked "
        f"independently and without model suggestions{each}."
    ]
    for name, layer in figures["layers"].items():
        opening = f"On the {name} layer ({layer['unit']})"
        if layer["fleiss"] is None:
            sentences.append(f"{opening} it is undefined. {layer['reason']}")
            continue
        bounds = f"95% CI {interval(layer['interval'])}; " if layer["interval"] else ""
        sentences.append(
            f"{opening}, Fleiss' κ was {figure(layer['fleiss'])} ({bounds}N = {layer['items']:,}, "
            f"n = {layer['categories']}, k = {layer['annotators']}) and Krippendorff's α {figure(layer['alpha'])}."
        )
    spans = figures["spans"]
    if spans["exact_f1"] is not None:
        scores = [f"{figure(spans['exact_f1'])} on exact spans", f"{figure(spans['overlap_f1'])} on overlapping spans"]
        for found, what in (
            (figures["statements"], "whole statements"),
            ((figures["links"] or {}).get("end_to_end"), "links, end to end"),
        ):
            if found and found["f1"] is not None:
                scores.append(f"{figure(found['f1'])} on {what}")
        sentences.append(f"Mean pairwise F1 was {listed(scores)}.")
    sentences += caveats(figures)
    sentences.append(
        "N counts items, n categories and k annotators; intervals are percentiles of "
        f"{figures['resamples']:,} bootstrap resamples of the contexts."
    )
    return " ".join(sentences)


def _range(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _table(figures: Figures) -> list[list[str]]:
    rows = [["Layer", "N", "n", "k", "Fleiss' κ", "95% CI", "Krippendorff's α", "Cohen's κ", "Observed"]]
    for name, layer in figures["layers"].items():
        kappas = [pair["kappa"] for pair in layer["cohen"] if pair["kappa"] is not None]
        cohen = _range(figure(min(kappas, default=None)), figure(max(kappas, default=None)))
        sizes = [f"{layer['items']:,}", str(layer["categories"]), str(layer["annotators"])]
        fleiss = [figure(layer["fleiss"]), interval(layer["interval"])]
        rows.append([name, *sizes, *fleiss, figure(layer["alpha"]), cohen, figure(layer["observed"])])
    return rows


def as_markdown(figures: Figures) -> str:
    return f"{markdown_text(paragraph(figures))}\n\n{markdown_table(_table(figures))}\n"


def as_latex(figures: Figures) -> str:
    heading, *body = [" & ".join(cell.translate(_LATEX_ESCAPES) for cell in row) + r" \\" for row in _table(figures)]
    table = "\n".join([r"\hline", heading, r"\hline", *body, r"\hline"])
    return rf"""{paragraph(figures).translate(_LATEX_ESCAPES)}

\begin{{table*}}
\centering
\begin{{tabular}}{{lrrrrrrrr}}
{table}
\end{{tabular}}
\caption{{Inter-annotator agreement. Cohen's $\kappa$ is given as its range over pairs.}}
\label{{tab:agreement}}
\end{{table*}}
"""
