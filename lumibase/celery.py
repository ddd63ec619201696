from celery import Celery

app = Celery("lumibase")
app.config_from_object("django.conf:settings", namespace="CELERY")
