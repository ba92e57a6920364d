#!/usr/bin/env python3
"""A Braid worker on the HTTP task routes. Replace count_words with your own work."""

import http.client
import json
import logging
import os
import signal
import threading
import time
import urllib.error
import urllib.request
import uuid
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import Any

SERVER = os.environ.get("BRAID_SERVER", "http://127.0.0.1:8080").rstrip("/")
TOKEN = os.environ.get("BRAID_TOKEN")
LEASE = float(os.environ.get("LEASE_SECONDS", "15"))
REF = "count-words"
SLOTS = 4

draining = threading.Event()


class Permanent(Exception):
    """A failure that another attempt would not mend."""


class Refused(Exception):
    """Braid will not take a request, however often it is sent."""


def count_words(task: dict[str, Any], cancelled: threading.Event) -> Any:
    words = task["with"]["text"].split()
    if not words:
        raise Permanent("the text is empty")
    if cancelled.wait(task["with"]["seconds"]):  # stands in for slow work
        raise RuntimeError("cancelled")
    return {"words": len(words)}


def post(route: str, body: dict[str, Any], until: threading.Event | None = None) -> dict[str, Any]:
    """Sends a request again until Braid answers it, or until the event is set."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    if TOKEN:
        headers["Authorization"] = f"Bearer {TOKEN}"
    request = urllib.request.Request(f"{SERVER}/v1/tasks/{route}", json.dumps(body, allow_nan=False).encode(), headers)
    while not (until and until.is_set()):
        try:
            with urllib.request.urlopen(request, timeout=LEASE + 5) as response:
                return json.load(response)
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code not in (408, 429):
                raise Refused(f"{route}: {error.read().decode()}") from None
            logging.warning("%s: %s; trying again", route, error)
            time.sleep(1)
    return {}


def keep_lease(token: str, over: threading.Event) -> None:
    try:
        while not over.wait(LEASE / 4):
            post("heartbeat", {"token": token}, until=over)
    except Refused:
        over.set()  # the run was cancelled, or another worker has the task


def attempt(task: dict[str, Any]) -> None:
    token, over = task["token"], threading.Event()
    threading.Thread(target=keep_lease, args=(token, over), daemon=True).start()
    try:
        try:
            post("complete", {"token": token, "output": count_words(task, over)})
        except Exception as error:
            post("fail", {"token": token, "error": str(error) or repr(error), "permanent": isinstance(error, Permanent)})
    except Refused as refusal:
        logging.warning("run %s, node %s: %s", task["run"], task["node"], refusal)
    finally:
        over.set()


def slot() -> None:
    while not draining.is_set():
        # A fetch is never cut short, since its reply may hold a lease. So its wait is how long an idle worker takes to stop.
        fetch = {"type": "func", "ref": REF, "max": 1, "wait": "2s", "lease": f"{LEASE}s"}
        for task in post("fetch", fetch, until=draining).get("tasks", []):
            attempt(task)


def drain(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second signal ends the process
    draining.set()
    logging.warning("draining")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, drain)
    signal.signal(signal.SIGINT, drain)
    with ThreadPoolExecutor(SLOTS) as pool:
        slots = [pool.submit(slot) for _ in range(SLOTS)]
        wait(slots, return_when=FIRST_COMPLETED)
        draining.set()
        for ended in slots:
            ended.result()
