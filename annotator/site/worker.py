"""What `celery --app annotator.site.worker worker` loads."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
django.setup()

from annotator.jobs.worker import app  # noqa: E402

__all__ = ["app"]
