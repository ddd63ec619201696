import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from caching import tasks
from caching.edge import layers, mirror, rounds
from caching.edge.calls import counted
from caching.models import MirroredPage
from cms.management import base
from cms.models import Site
from cms.schema import catalog


class Command(base.Command):
    help = "Writes every published page to Workers KV again, and retires whatever else it holds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("site", nargs="?", help="By default, every site.")

    def handle(self, *args: Any, site: str | None, **options: Any) -> None:
        if layers.KV not in layers.configured():
            raise CommandError("The mirror is off. Set CF_KV_ACCOUNT_ID, CF_KV_NAMESPACE_ID and CF_KV_API_TOKEN.")
        sites = [catalog.current(site).site] if site else list(Site.objects.values_list("pk", flat=True))
        mirror.start_afresh(sites)
        rounds.retry_now(layers.KV)
        errors = rounds.health_of(layers.KV).errors
        while set(sites) & set(mirror.pending_sites()):
            tasks.mirror_pages()
            if (health := rounds.health_of(layers.KV)).errors > errors and health.error:
                raise CommandError(f"{health.error} The background tasks will carry on from here.")
            time.sleep(0.1)
        for each in sites:
            pages = MirroredPage.objects.filter(site=each).exclude(digest="gone").count()
            self.stdout.write(f"{each}: {counted(pages, 'page')} in KV")
