import logging

from annotator import disk


def shorten_disk_errors(record: logging.LogRecord) -> bool:
    """Logs a full disk in one line. Every write fails then, and the tracebacks would flood the log."""
    if record.exc_info and (error := record.exc_info[1]) and disk.is_full_error(error):
        record.msg, record.args, record.exc_info = f"{record.getMessage()}: {disk.explain(error)}", None, None
    return True
