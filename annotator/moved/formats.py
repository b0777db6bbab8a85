"""Released constants that the table of formats has replaced."""

from annotator.corpus.formats import registry

IMPORT_FORMATS = tuple(registry.import_formats())
EXPORT_FORMATS = {name: registry.FORMATS[name].export_suffix for name in registry.export_formats()}
ALIASES = {name: format.read_as for name, format in registry.FORMATS.items() if format.read_as}
FORMATS = tuple(name for name in IMPORT_FORMATS if name not in ALIASES)
KEEPING_UNMARKED = tuple(name for name in EXPORT_FORMATS if registry.FORMATS[name].holds_unmarked)
WORD_PROBLEM_FORMATS = ("mawps", "cogcomp", "irrel")
