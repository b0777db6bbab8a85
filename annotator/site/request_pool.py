"""Keeps the liveness check answering while every other request is blocked, as by a locked database.

gunicorn gives each request a thread. All but that check then queue for a small pool, which limits database connections.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

DJANGO_THREADS = 4


def pooled(django: WSGIApplication, *, except_path: str) -> WSGIApplication:
    # Its threads start at the first requests, and so after gunicorn has forked.
    pool = ThreadPoolExecutor(DJANGO_THREADS, "django")

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        writers = []

        def start(*head: Any) -> Callable[[bytes], object]:
            writers.append(start_response(*head))
            return writers[0]

        response: Any = django(environ, cast(StartResponse, start))
        if not getattr(response, "streaming", False):
            return response
        # A streamed download queries as it goes, so it is sent from the thread that has the connection.
        with closing(response):
            for chunk in response:
                writers[0](chunk)
        return []

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == except_path:
            return django(environ, start_response)
        try:
            response = pool.submit(respond, environ, start_response)
        except RuntimeError:
            # The process is exiting, and its pool takes no more work. The editor tries again after a 503.
            start_response("503 Service Unavailable", [("Content-Type", "text/plain"), ("Retry-After", "5")])
            return [b"The server is stopping. Try again in a moment."]
        return response.result()

    return application
