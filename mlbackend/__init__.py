"""The learning app: trains models on submitted work, and writes their suggestions."""

import annotator  # noqa: F401  It installs the table of moved names, which covers this package too.
