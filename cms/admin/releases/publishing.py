"""Publishing, scheduling, unpublishing and rolling back a release."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils import timezone

from cms.actions import releases, releasing
from cms.admin.base import ConfirmScreen, FormScreen
from cms.admin.releases.base import ReleaseScreen
from cms.models import Release


class Publish(FormScreen, ReleaseScreen):
    title = submit_label = "Publish now"
    template_name = "admin/releases/publish.html"
    form_class = forms.Form

    def save(self, form: forms.Form) -> HttpResponse:
        return self.carry_out(lambda: releasing.publish(self.actor, self.release.pk), "The release is live.")


def _moment(label: str, help_text: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    return forms.DateTimeField(label=label, required=False, widget=widget, help_text=help_text)


class ScheduleForm(forms.Form):
    publish_at = _moment("Goes live", "The drafts go live as they are now. Leave it empty for no schedule.")
    unpublish_at = _moment("Comes down", "Every entry then leaves the site, including those that were live before.")
    afresh = forms.BooleanField(label="Include the edits made since it was scheduled", required=False)

    def clean_publish_at(self) -> Any:
        # The action would publish at once, which a slip in the date must not do.
        if (moment := self.cleaned_data["publish_at"]) and moment <= timezone.now():
            raise forms.ValidationError("Must lie ahead.")
        return moment


class Schedule(FormScreen, ReleaseScreen):
    title = "Schedule"
    template_name = "admin/releases/schedule.html"
    form_class = ScheduleForm
    submit_label = "Save schedule"

    def get_initial(self) -> dict[str, Any]:
        return {"publish_at": self.release.publish_at, "unpublish_at": self.release.unpublish_at}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if self.release.status == Release.Status.PUBLISHED:
            del form.fields["publish_at"]
        if self.release.status == Release.Status.SCHEDULED:
            form.fields["publish_at"].help_text = "Empty it to cancel the schedule."
        else:
            del form.fields["afresh"]
        return form

    def save(self, form: ScheduleForm) -> HttpResponse:
        publish_at, unpublish_at = form.cleaned_data.get("publish_at"), form.cleaned_data["unpublish_at"]

        def schedule() -> None:
            if publish_at and form.cleaned_data.get("afresh"):
                releasing.publish(self.actor, self.release.pk, publish_at, unpublish_at)
            else:
                times = {"publishAt": publish_at, "unpublishAt": unpublish_at}
                releases.save_release(self.actor, times, self.release.pk)

        return self.carry_out(schedule, "The schedule was saved.")


class Unpublish(ConfirmScreen, ReleaseScreen):
    title = submit_label = "Unpublish"
    question = (
        "Take every entry of this release off the site, including those that were live before it?"
        " To return to what was live before, roll it back instead."
    )

    def save(self, form: forms.Form) -> HttpResponse:
        return self.carry_out(lambda: releasing.unpublish(self.actor, self.release.pk), "The release was unpublished.")


class RollBackForm(forms.Form):
    on_conflict = forms.ChoiceField(
        label="What happens to them?",
        widget=forms.RadioSelect,
        choices=[("keep", "Leave them as they are now"), ("overwrite", "Roll them back too")],
        error_messages={"required": "Choose what happens to these entries."},
    )


class RollBack(ConfirmScreen, ReleaseScreen):
    title = submit_label = "Roll back"
    template_name = "admin/releases/roll_back.html"
    question = "Put back what was live before this release? Entries that it introduced leave the site. Drafts stay."

    @property
    def moved_on(self) -> list[str]:
        return [line.title for line in self.lines if line.moved_on]

    def get_form_class(self) -> type[forms.Form]:
        return RollBackForm if self.moved_on else forms.Form

    def save(self, form: forms.Form) -> HttpResponse:
        choice = form.cleaned_data.get("on_conflict", "refuse")
        return self.carry_out(
            lambda: releasing.roll_back(self.actor, self.release.pk, choice), "The release was rolled back."
        )
