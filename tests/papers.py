"""Small papers in each format, and short ways to bring them in."""

import tempfile
import textwrap
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.corpus.formats.records import InputFile
from annotator.jobs.runner import Work
from annotator.papers.actions.importing import PaperOptions, import_papers
from annotator.papers.actions.uploads import start_upload
from annotator.papers.readers.reading import read_paper
from tests.helpers import write_files

TITLE = "Sealing pumps with resin"
OPENING = (
    "Pumps move water through every town. They run all day and all night. Their seals wear with each turn of the "
    "shaft. However, a worn seal is difficult to replace. Crews spend whole days on the task."
)
PROPOSAL = "In this paper, we propose a resin that sets under water. It costs a few coins for each pump."
METHOD = "We coated forty pumps with the resin, as Lee et al. [3] did with wax. Fig. 2 shows one of them after a year."
TEXT = (
    f"{TITLE}\n\n1 Introduction\n\n{OPENING}\n\n{PROPOSAL}\n\n2 Method\n\n{METHOD}\n\nReferences\n\nLee. Wax. 2001.\n"
)
TEI = f"""<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>{TITLE}</title></titleStmt></fileDesc></teiHeader>
<text><body>
<div><head n="1">Introduction</head><p>{OPENING}</p><p>{PROPOSAL}</p></div>
<div><head n="2">Method</head><p>{METHOD}</p></div>
<figure><figDesc>A pump.</figDesc></figure><note place="foot">Or a valve.</note>
</body><back><div type="references"><listBibl><biblStruct>Lee</biblStruct></listBibl></div></back></text>
</TEI>
"""
JATS = f"""<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) v1.0//EN" "JATS-archivearticle1.dtd">
<article><front><article-meta><title-group><article-title>{TITLE}</article-title></title-group></article-meta></front>
<body>
<sec><label>1</label><title>Introduction</title><p>{OPENING}</p><p>{PROPOSAL}</p></sec>
<sec><label>2</label><title>Method</title><p>{METHOD}<fig><caption><p>A pump.</p></caption></fig></p></sec>
</body><back><ref-list><title>References</title><ref>Lee</ref></ref-list></back></article>
"""


def column(text, x=72, top=100, width=60, size=10, bold=False, leading=1.2):
    """Lines to draw, wrapped at `width` characters and broken at each newline."""
    lines = [line for part in text.split("\n") for line in textwrap.wrap(part, width, break_on_hyphens=False) or [""]]
    return [(x, top + at * size * leading, line, size, bold) for at, line in enumerate(lines)]


def pdf(*pages, trailer="", turned=False):
    """Each page is a list of (x, depth, text, size, bold), drawn in that order in Courier."""
    encoding = "/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    objects += [f"<</Type/Font/Subtype/Type1/BaseFont/{face}{encoding}>>" for face in ("Courier", "Courier-Bold")]
    for page in pages:
        drawn = "0 1 -1 0 800 0 cm\n" * turned
        for x, depth, text, size, bold in page:
            spelt = text.replace("ﬁ", "\x01").encode("cp1252").hex()
            drawn += f"BT /F{int(bold)} {size} Tf {x} {800 - depth} Td <{spelt}> Tj ET\n"
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
        fonts = "/Resources<</Font<</F0 3 0 R/F1 4 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]{fonts}/Contents {len(objects)} 0 R>>")
    kids = " ".join(f"{6 + 2 * at} 0 R" for at in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    content, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(content)}\n%%EOF\n"
    return (content + table + end).encode()


PDF = pdf(
    column(TITLE, top=60, size=16, bold=True)
    + column("1 Introduction", top=110, bold=True)
    + column(f"{OPENING}\n\n{PROPOSAL}", top=130),
    column("2 Method", bold=True) + column(METHOD, top=120),
)


def paper_from(content, name="paper"):
    with tempfile.TemporaryDirectory() as folder:
        return read_paper(InputFile(write_files(Path(folder), {name: content}) / name, name))


def sentences_of(text):
    return [text.content[start:end] for start, end in text.sentences]


def load_papers(project, files, **options):
    with tempfile.TemporaryDirectory() as folder:
        return import_papers(project, [write_files(Path(folder), files)], PaperOptions(**options), Work())


def as_uploads(files):
    return [
        SimpleUploadedFile(name, body if isinstance(body, bytes) else body.encode()) for name, body in files.items()
    ]


def upload_papers(project, author, files):
    return start_upload(project, as_uploads(files), "", 6, author)
