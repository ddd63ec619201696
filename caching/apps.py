from django.apps import AppConfig
from django.db.backends.signals import connection_created


class CachingConfig(AppConfig):
    name = "caching"

    def ready(self) -> None:
        from caching import sql

        connection_created.connect(sql.prepare_connection)
