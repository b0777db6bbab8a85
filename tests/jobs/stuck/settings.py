"""For the process that runs a test's jobs: the test's database, and the jobs of this folder."""

import os

from annotator.site.settings import *  # noqa: F403
from annotator.site.settings import DATABASES, INSTALLED_APPS

DATABASES["default"]["NAME"] = os.environ["TEST_DATABASE_NAME"]
INSTALLED_APPS.append("tests.jobs.stuck")
