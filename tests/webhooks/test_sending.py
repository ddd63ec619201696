"""Retries, the attempt log, and receivers that misbehave."""

import threading
from datetime import timedelta

import pytest
import standardwebhooks
from django.utils import timezone

from caching import consumers
from caching.models import SiteVersion
from cms.models import Delivery, DeliveryAttempt, Webhook
from cms.webhooks import attempts, pruning, queueing, status
from cms.webhooks.tasks import prune_webhook_logs, send_webhooks
from tests.support.api import data, error
from tests.support.webhooks import Receiver
from tests.webhooks.conftest import skip_waits


def publish(api, *slugs):
    for slug in slugs:
        api.publish("articles", title="T", slug=slug)
    return SiteVersion.objects.get().version


def steps(version):
    return [(step.state, step.detail) for step in status.of("demo", version)]


def test_a_failure_is_logged_and_tried_again_later_under_the_same_id(blog, receiver):
    path, version = receiver.subscribe(blog), publish(blog, "a")
    assert steps(version) == [("waiting", "About to be told.")] and steps(version - 1) == []
    receiver.status, receiver.answer = 500, b"Out of \0memory\xff" + b"!" * 9000
    send_webhooks()
    send_webhooks()
    assert len(receiver.requests) == 1
    assert steps(version) == [("failing", "The receiver answered 500. It will be tried again.")]
    assert {family.name: family.samples[0].value for family in status.metric_families()}[
        "lumibase_webhook_backlog"
    ] == 1
    receiver.status = 204
    skip_waits()
    send_webhooks()
    first, second = receiver.requests
    [logged] = data(blog.get(f"{path}/deliveries"))
    assert first.id == second.id == logged["id"] and first.body == second.body
    assert (logged["state"], [attempt["status"] for attempt in logged["attempts"]]) == ("delivered", [500, 204])
    assert (
        logged["attempts"][0]["response"].startswith("Out of memory") and len(logged["attempts"][0]["response"]) < 600
    )
    assert steps(version) == [("done", "Told about the change.")]


def test_retries_back_off_then_end_and_resend_starts_them_over(blog, receiver):
    path, version = receiver.subscribe(blog), publish(blog, "a")
    receiver.status = 400
    for pause in attempts.RETRY_SECONDS:
        send_webhooks()
        assert (Delivery.objects.get().due_at - timezone.now()).total_seconds() == pytest.approx(
            pause, rel=0.11, abs=20
        )
        skip_waits()
    send_webhooks()
    assert steps(version) == [("failing", "The receiver answered 400. No more attempts are made.")]
    receiver.status = 200
    assert data(blog.post(f"{path}/resend")) == {"queued": 1}
    send_webhooks()
    assert data(blog.post(f"{path}/resend")) == {"queued": 0}
    assert data(blog.post(f"{path}/deliveries/{receiver.requests[0].id}/resend")) == {"queued": 1}
    send_webhooks()
    assert len(receiver.requests) == DeliveryAttempt.objects.count() == len(attempts.RETRY_SECONDS) + 3
    assert len({request.id for request in receiver.requests}) == 1
    assert error(blog.post(f"{path}/deliveries/evt_0/resend"), 404)


@pytest.mark.parametrize(
    ("answer", "retry_after", "rest"),
    [(429, "600", 600), (503, "soon", 200), (429, "9" * 5000, 200), (503, "99999", 3600)],
)
def test_an_overloaded_receiver_gets_a_rest_from_every_event(blog, receiver, answer, retry_after, rest):
    receiver.subscribe(blog)
    publish(blog, "a", "b", "c")
    receiver.status, receiver.headers = answer, {"Retry-After": retry_after}
    send_webhooks()
    assert len(receiver.requests) == 1
    assert (Webhook.objects.get().resting_until - timezone.now()).total_seconds() == pytest.approx(rest, abs=20)


def test_410_turns_the_webhook_off_and_turning_it_on_sends_what_waited(blog, receiver):
    path = receiver.subscribe(blog)
    publish(blog, "a", "b")
    receiver.status = 410
    send_webhooks()
    assert len(receiver.requests) == 1 and "410" in data(blog.get(path))["disabledBecause"]
    receiver.status = 200
    assert data(blog.patch(path, {"enabled": True}))["disabledBecause"] is None
    skip_waits()
    send_webhooks()
    assert [slug for _, slug in receiver.heard()] == ["a", "a", "b"]


def test_a_redirect_is_a_failure_and_is_not_followed(blog, receiver):
    path = receiver.subscribe(blog)
    with Receiver() as elsewhere:
        receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
        tested = data(blog.post(f"{path}/test"))
    assert tested["state"] == "failed" and "Redirects are not followed" in tested["attempts"][0]["outcome"]
    assert elsewhere.requests == []


def test_a_receiver_that_hangs_delays_nobody_else(blog, receiver):
    all_heard, in_time = threading.Event(), []
    with Receiver() as hanging:
        hanging.subscribe(blog)
        hanging.on_request = lambda *_: in_time.append(all_heard.wait(10))
        receiver.subscribe(blog)
        receiver.on_request = lambda *_: len(receiver.requests) == 5 and all_heard.set()
        publish(blog, *"abcde")
        send_webhooks()
    assert in_time == [True] * 5
    assert [slug for _, slug in receiver.heard()] == list("abcde")


def test_a_receiver_that_drips_its_answer_is_cut_off(blog, receiver, settings):
    def drip(_, handler):
        while not receiver.closing.wait(0.05):
            handler.wfile.write(b"H")

    settings.WEBHOOK_TIMEOUT, receiver.on_request = 0.4, drip
    [attempt] = data(blog.post(f"{receiver.subscribe(blog)}/test"))["attempts"]
    assert (attempt["status"], attempt["outcome"]) == (None, "No answer came within 0.4 s.")


def test_a_receiver_that_is_down_is_named_without_its_url(blog, receiver, caplog):
    with Receiver() as gone:
        path = gone.subscribe(blog, url=f"{gone.url}/the-secret")
    publish(blog, "a")
    send_webhooks()
    log = blog.get(f"{path}/deliveries")
    assert data(log)[0]["attempts"][0]["outcome"] == "The receiver could not be reached: Connection refused."
    assert b"the-secret" not in log.content and "the-secret" not in caplog.text
    data(blog.patch(path, {"url": receiver.url}))
    send_webhooks()
    assert len(receiver.requests) == 1


def test_a_test_event_is_sent_at_once_with_the_login_and_path_of_the_url(blog, receiver):
    path = receiver.subscribe(blog, url=f"http://me:p%40ss@127.0.0.1:{receiver.port}/grüße?a=b c#x")
    assert data(blog.post(f"{path}/test"))["state"] == "delivered"
    [request] = receiver.requests
    assert receiver.heard() == [("webhook.test", None)]
    assert (request.path, request.headers["authorization"]) == ("/gr%C3%BC%C3%9Fe?a=b%20c", "Basic bWU6cEBzcw==")


def test_both_secrets_verify_during_a_rotation_and_only_the_new_one_after(blog, receiver):
    path, secrets = receiver.subscribe(blog), [receiver.secret]

    def verifying():
        data(blog.post(f"{path}/test"))
        signatures, request = receiver.requests[-1].headers["webhook-signature"], receiver.requests[-1]
        moment = DeliveryAttempt.objects.latest("pk").at
        return [standardwebhooks.Webhook(each).sign(request.id, moment, request.body) in signatures for each in secrets]

    secrets.append(data(blog.post(f"{path}/rotate"))["secret"])
    assert verifying() == [True, True]
    secrets.append(data(blog.post(f"{path}/rotate", {"graceSeconds": 0}))["secret"])
    assert verifying() == [False, False, True]


def test_only_the_holder_of_the_lease_sends(blog, receiver):
    receiver.subscribe(blog)
    publish(blog, "a")
    with consumers.lease(queueing.CONSUMER):
        send_webhooks()
    assert receiver.requests == []
    send_webhooks()
    assert len(receiver.requests) == 1


def test_deleting_a_webhook_in_mid_request_harms_nothing(blog, receiver):
    path = receiver.subscribe(blog)
    publish(blog, "a", "b")
    receiver.on_request = lambda *_: blog.delete(path)
    send_webhooks()
    assert (len(receiver.requests), Delivery.objects.count(), DeliveryAttempt.objects.count()) == (1, 0, 0)


def test_pruning_bounds_the_log_but_keeps_what_is_still_to_send(blog, receiver, monkeypatch):
    monkeypatch.setattr(pruning, "KEEP_NEWEST", 2)
    path = receiver.subscribe(blog)
    publish(blog, "beyond-the-count", "kept-1", "kept-2", "too-old")
    send_webhooks()
    receiver.status = 500
    publish(blog, "abandoned", "waiting")
    send_webhooks()
    Delivery.objects.filter(body__contains="too-old").update(created_at=timezone.now() - timedelta(days=31))
    Delivery.objects.filter(body__contains="abandoned").update(due_at=timezone.now() - timedelta(days=8))
    prune_webhook_logs()
    assert {each["event"]["data"]["slug"]: each["state"] for each in data(blog.get(f"{path}/deliveries"))} == {
        "kept-1": "delivered",
        "kept-2": "delivered",
        "abandoned": "failed",
        "waiting": "pending",
    }
    assert DeliveryAttempt.objects.count() == 4
