"""The admin's small components."""

from datetime import UTC, datetime

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """The name is drawn by CSS, so it is no part of the page's text."""
    return format_html('<span class="material-symbols-outlined" data-icon="{}" aria-hidden="true"></span>', name)


@register.simple_tag
def copy_button(text: str, label: str = "Copy") -> str:
    markup = (
        '<button type="button" class="lb-button small" data-copy="{}">{}<span aria-live="polite">{}</span></button>'
    )
    return format_html(markup, text, icon("content_copy"), label)


@register.filter
def when(moment: datetime | None) -> str:
    """A moment in the reader's time zone. Rows read from SQLite have none, and are in UTC."""
    if not moment:
        return ""
    local = timezone.localtime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    shown = dateformat.format(local, "j M Y, H:i")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), local.tzinfo, shown)
