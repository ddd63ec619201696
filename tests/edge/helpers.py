import json
from hashlib import sha256

from caching import tasks
from caching.edge import layers, rounds
from caching.models import SecondPurge, SiteVersion

LATEST = {"id": "latest", "component": "list", "source": {"collection": "articles", "fields": "title,author.name"}}


def version(site="demo"):
    return SiteVersion.objects.get(site=site).version


def retry():
    """Runs the tasks without waiting out their backoff."""
    for layer in layers.configured():
        rounds.retry_now(layer)
    for task in tasks.followers():
        task()


def let_the_windows_pass():
    SecondPurge.objects.update(due=0)


def pointer_key(slug, locale="", site="demo"):
    return f"page:{site}:{locale}:{sha256(slug.encode()).hexdigest()[:32]}"


def mirrored(cloudflare, slug, locale=""):
    """The body that the pointer leads to, if it belongs to the site's epoch."""
    pointer = json.loads(cloudflare.kv.get(pointer_key(slug, locale), "{}"))
    if "key" in pointer and pointer["epoch"] == site_record(cloudflare)["epoch"]:
        return cloudflare.kv[pointer["key"]].encode()


def site_record(cloudflare):
    return json.loads(cloudflare.kv["site:demo"])
