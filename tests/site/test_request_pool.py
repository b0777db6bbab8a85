"""The pool of threads that Django's requests run in."""

import subprocess
import sys

# The request is read by a thread that outlives the main one, as gunicorn's do when it is stopped.
LATE_REQUEST = """
import threading
from annotator.site.request_pool import pooled

def django(environ, start_response):
    start_response("200 OK", [])
    return []

application = pooled(django, except_path="/live/")

def request():
    application({"PATH_INFO": "/"}, lambda status, headers: print(status))

request()
threading.Thread(target=lambda: (threading.main_thread().join(), request())).start()
"""


def test_a_request_that_arrives_as_the_process_exits_is_told_to_try_again():
    ended = subprocess.run([sys.executable, "-c", LATE_REQUEST], capture_output=True, text=True, timeout=60)
    assert (ended.stdout.splitlines(), ended.stderr) == (["200 OK", "503 Service Unavailable"], "")
