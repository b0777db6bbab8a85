"""What `celery --app annotator.site.worker worker` loads."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
django.setup()

# Loaded now, so that the first report needn't wait for numpy.
import annotator.corpus.agreement.report  # noqa: E402, F401
from annotator.jobs.worker import app  # noqa: E402

__all__ = ["app"]
