import os
from pathlib import Path

from django.core.wsgi import get_wsgi_application
from django.template import engines
from django.template.loader import get_template
from django.urls import get_resolver, reverse

from annotator.site.request_pool import pooled

os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
application = pooled(get_wsgi_application(), except_path=reverse("health-live"))
# Load the views and templates now, so that the first visitor doesn't wait for them.
get_resolver().check()
for folder in engines["django"].dirs:
    for template in Path(folder).rglob("*.html"):
        get_template(template.relative_to(folder).as_posix())
