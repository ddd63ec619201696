"""A person's own name and time zone."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import path, reverse

from cms.admin.base import FormPage
from cms.admin.site import time_zones
from cms.models import User


def _zone_choices() -> list[tuple[str, str]]:
    return [("", "Follow my browser"), *((name, name.replace("_", " ")) for name in sorted(time_zones()))]


class ProfileForm(forms.ModelForm):
    time_zone = forms.ChoiceField(choices=_zone_choices, required=False, help_text="Times are shown and typed in it.")

    class Meta:
        model = User
        fields = ["first_name", "last_name", "time_zone"]


class Profile(FormPage):
    title = "Your profile"
    form_class = ProfileForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"instance": User.objects.get(pk=self.user.pk)}

    def save(self, form: ProfileForm) -> HttpResponse:
        form.instance.save(update_fields=ProfileForm.Meta.fields)
        return self.done("Your profile was saved.", reverse("admin:index"))


global_urlpatterns = [path("profile/", Profile.as_view(), name="profile")]
