from django.apps import AppConfig


class CmsConfig(AppConfig):
    name = "cms"
    verbose_name = "Content"

    def ready(self) -> None:
        import cms.access.receivers
        import cms.content.receivers
        import cms.schema.receivers
        import cms.webhooks.receivers  # noqa: F401
