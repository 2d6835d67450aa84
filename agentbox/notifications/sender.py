"""Sends each notice once to each destination, from any number of workers."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agentbox.bootstrap import last_address
from agentbox.models import Notification
from agentbox.notifications.daily import daily_summary
from agentbox.notifications.destinations import Destination, configured
from agentbox.notifications.notices import Notice, notices_since
from agentbox.text import unmistakable
from runs.background import BackgroundTasks
from runs.models import Release
from works.errors import EnvironmentFault

Status = Notification.Status

# Older notices are skipped, so that turning notifications on does not send a backlog.
MAX_AGE = timedelta(hours=6)
# The delay after each try. The first also covers a worker that dies while it sends.
DELAYS = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 0))
KEPT_FOR = timedelta(days=30)


class Notifier:
    def __init__(self) -> None:
        self._background = BackgroundTasks("notification")

    def poll(self) -> None:
        try:
            destinations = configured()
        except EnvironmentFault:
            # Every Work reports a secrets.env that cannot be read.
            return
        for destination in destinations:
            self._background.start(destination.address, partial(send_notices, destination))


def send_notices(destination: Destination) -> None:
    now = timezone.now()
    notices = {_key(destination, each): each for each in (*notices_since(now - MAX_AGE), *daily_summary(now))}
    known = Notification.objects.in_bulk(notices, field_name="key")
    for key, each in notices.items():
        notification = known.get(key) or _record(key, destination, each)
        if notification.status == Status.PENDING and notification.not_before <= timezone.now():
            _try_sending(notification, destination)


def expired_notifications() -> QuerySet[Notification]:
    """Old notifications, except the last of each address and status, which a page shows."""
    # A release's notice lasts as long as it is ready, and would be sent again.
    ready = Release.objects.filter(status=Release.Status.READY).values_list("created_at", flat=True)
    alike = Notification.objects.filter(destination=OuterRef("destination"), status=OuterRef("status"))
    later = alike.filter(created_at__gt=OuterRef("created_at"))
    return Notification.objects.filter(Exists(later), created_at__lt=min([timezone.now() - KEPT_FOR, *ready]))


def _key(destination: Destination, notice: Notice) -> str:
    return salted_hmac("notification", f"{destination.address} {notice.key}", algorithm="sha256").hexdigest()


def _record(key: str, destination: Destination, notice: Notice) -> Notification:
    body = f"{unmistakable(notice.about)}\n{settings.AGENTBOX_PUBLIC_URL or last_address()}{notice.path}"
    fields = {"service": destination.service, "destination": destination.digest, "title": notice.title, "body": body}
    return Notification.objects.get_or_create(key=key, defaults=fields)[0]


def _try_sending(notification: Notification, destination: Destination) -> None:
    row, tries = Notification.objects.filter(pk=notification.pk), notification.tries + 1
    status = Status.PENDING if tries < len(DELAYS) else Status.FAILED
    # Only the worker whose conditional update of `tries` succeeds sends the notification.
    if row.filter(tries=tries - 1).update(tries=tries, status=status, not_before=timezone.now() + DELAYS[tries - 1]):
        problem = destination.send(notification.title, notification.body)
        row.update(detail=problem, status=status if problem else Status.SENT)
