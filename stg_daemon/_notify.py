"""Tells systemd how the daemon is, by the protocol of sd_notify(3)."""

import logging
import os
import socket

import trio

_FEEDS_PER_PERIOD = 3
_BUSY_MANAGER_S = 1.0  # Its queue can be full, as at boot, and a change of state is sent only once.

_log = logging.getLogger(__name__)


class Notifier:
    """Does nothing without a service manager. It takes its variables, so no child gets them."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        period_us = int(os.environ.pop("WATCHDOG_USEC", 0))
        is_ours = int(os.environ.pop("WATCHDOG_PID", os.getpid())) == os.getpid()
        self._period_s = period_us / 1e6 if is_ours else 0.0

    def send(self, *assignments: str, wait_s: float = _BUSY_MANAGER_S) -> None:
        if self._address:
            try:
                with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                    message = "\n".join(assignments).encode(errors="replace")
                    manager.settimeout(wait_s)
                    manager.connect(self._address)  # Only then can it wait for room in the queue.
                    manager.send(message)
            except OSError as error:
                _log.warning("cannot notify the service manager: %s", error)

    async def feed_watchdog(self) -> None:
        """Runs on the loop that serves calls, so whatever stalls them also starves the watchdog."""
        while self._period_s:
            self.send("WATCHDOG=1", wait_s=0)
            await trio.sleep(self._period_s / _FEEDS_PER_PERIOD)
