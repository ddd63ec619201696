"""Delivery is not here: `caching.middleware` answers it, through `delivery.routes`."""

from django.urls import include, path
from django.views.generic import RedirectView

from cms.admin.site import admin_site
from lumibase import views

urlpatterns = [
    path("api/v1/", include("cms.api.urls")),
    path("admin/", admin_site.urls),
    path("", RedirectView.as_view(url="/admin/")),
    path("admin", RedirectView.as_view(url="/admin/")),
    path("health", views.health),
    path("health/ready", views.ready),
    path("metrics", views.metrics),
]
handler404 = views.not_found
handler500 = views.server_error
