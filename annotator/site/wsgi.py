import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
application = get_wsgi_application()
# Load the views now, so that the first visitor doesn't wait for them.
get_resolver().check()
