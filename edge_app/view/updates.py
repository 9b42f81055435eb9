"""The news for one open page: the limit and the health. It is small, so that it gets through a slow link in time."""

from __future__ import annotations

from collections.abc import Generator, Sequence

from edge_app.client import Silence, Subscriber
from edge_app.errors import SignTrackError
from edge_app.messages import HealthMessage, LimitMessage
from edge_app.signs.wording import why_limit
from edge_app.view.cards import key_of
from edge_app.view.health import health_panel


def updates(endpoint: str, topics: Sequence[str]) -> Generator[tuple[str, object], None, None]:
    """Something comes at least every two seconds, which is also how a closed page is noticed.

    Of the messages that have waited while the page was slow to take one, only the newest are sent.
    """
    health: HealthMessage | None = None
    with Subscriber(endpoint, topics) as subscriber:
        try:
            while True:
                items = [subscriber.receive()]
                while subscriber.is_behind():
                    items.append(subscriber.receive())
                newest = {type(item): item for item in items}
                if isinstance(items[-1], Silence):
                    yield "silence", f"The service on {endpoint} is silent."
                    continue
                if isinstance(limit := newest.get(LimitMessage), LimitMessage):
                    yield "limit", {"limit": limit, "why": why_limit(limit), "card": key_of(limit.run, limit.sign)}
                if isinstance(message := newest.get(HealthMessage), HealthMessage):
                    yield "health", health_panel(message, health)
                    health = message
        except SignTrackError as error:
            yield "silence", f"The service cannot be understood: {error}"
