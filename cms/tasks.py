import time

from celery import shared_task

from caching.models import SiteVersion
from cms.actions import schedules


@shared_task
def run_schedules() -> None:
    for site in SiteVersion.objects.filter(due__gt=0, due__lte=time.time()).values_list("site", flat=True):
        schedules.run_due(site)
