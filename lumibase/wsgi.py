"""For WSGI hosts. Requests there cannot share a Redis round trip, so hits are several times slower than in `serve`."""

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()

from caching.front import follower  # noqa: E402

follower.start()
