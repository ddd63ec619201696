import logging
import time

from celery import shared_task

from caching import sql
from caching.models import SiteVersion
from cms.actions import schedules

logger = logging.getLogger(__name__)


@shared_task
def run_schedules() -> None:
    for site in SiteVersion.objects.filter(due__gt=0, due__lte=time.time()).values_list("site", flat=True):
        try:
            schedules.run_due(site)
        except sql.UNREACHABLE:
            raise
        except Exception:
            # One site's trouble must not hold up the others.
            logger.exception("The schedules of %s failed.", site)
