"""brat's entry in the table of formats."""

from annotator.corpus.formats.brat import infer_scheme, reader, writer
from annotator.corpus.formats.registry import FolderIO, Format

FORMAT = Format(
    title="brat",
    suffixes=(".txt", ".ann"),
    any_suffix=True,
    in_release=lambda scheme: True,
    recognises_path=lambda file: file.path.suffix.lower() == ".txt" and file.sibling(".ann").path.is_file(),
    is_fallback_for=lambda sample: sample.suffix == ".txt" and sample.is_among_ann_files,
    detection_order=1,
    has_id_column=False,
    folder=FolderIO(reader.read_folder, infer_scheme.survey, writer.write, writer.earlier_export),
    export_suffix=".zip",
    holds_unmarked=True,
    omits_model_name=True,
)
