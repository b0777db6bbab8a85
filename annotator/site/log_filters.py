import logging

from annotator import disk


def shorten_disk_errors(record: logging.LogRecord) -> bool:
    """A full disk fails every write. One line says all that each traceback would."""
    if record.exc_info and (error := record.exc_info[1]) and disk.is_full_error(error):
        record.msg, record.args, record.exc_info = f"{record.getMessage()}: {disk.explain(error)}", None, None
    return True
