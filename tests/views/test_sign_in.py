import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.urls import reverse

from annotator.actions import login_throttle
from annotator.actions.login_throttle import PER_ADDRESS, PER_NAME, PER_NAME_AND_ORIGIN, TooManyAttempts
from annotator.models import AuditEntry, SignInAttempt
from annotator.views.login import client_address


def sign_in(name, password="wrong", address="192.0.2.1", client=None):
    return (client or Client()).post(reverse("sign-in"), {"username": name, "password": password}, REMOTE_ADDR=address)


def fail(name, address):
    login_throttle.try_password(name, address, "", lambda: False)


def let_pass(minutes):
    SignInAttempt.objects.update(created=F("created") - timedelta(minutes=minutes))


@pytest.mark.parametrize("name", ["lead", "nobody"])
def test_guessing_is_stopped_alike_whether_or_not_the_name_exists(lead, name):
    spellings = [name, name.upper(), f" {name} ", name.title(), name]
    assert [sign_in(spelling).status_code for spelling in spellings] == [200] * PER_NAME_AND_ORIGIN
    let_pass(7)
    refused = sign_in(name, "-")
    assert (refused.status_code, 170 < int(refused["Retry-After"]) <= 180) == (429, True)
    assert b"Try again in 3 minutes" in refused.content
    locked = AuditEntry.objects.get(action="sign-in.locked")
    assert locked.detail == f"{'lead' if name == 'lead' else 'an unknown name'}, from 192.0.2.1"
    # The refused attempt has not made the wait longer, and the old rows go.
    let_pass(3)
    assert (sign_in("lead", "-").status_code, SignInAttempt.objects.count()) == (302, 0)


def test_a_stranger_keeps_nobody_out_of_a_browser_that_they_have_used(lead, first, client):
    sign_in("lead", "-", client=client)
    client.post(reverse("sign-out"))
    for _ in range(PER_NAME_AND_ORIGIN):
        fail("lead", "192.0.2.1")
    assert sign_in("lead", "-", "192.0.2.200").status_code == 302
    for at in range(PER_NAME - PER_NAME_AND_ORIGIN):
        fail("lead", f"198.51.100.{at}")
    assert sign_in("lead", "-", "192.0.2.200").status_code == 429
    # The cookie is for one name only, and its own guesses are limited too.
    sign_in("first annotator", "-", client=(neighbour := Client()))
    assert sign_in("lead", "-", client=neighbour).status_code == 429
    assert sign_in("lead", "-", client=client).status_code == 302
    assert [sign_in("lead", client=client).status_code for _ in range(6)] == [200] * 5 + [429]


def test_a_class_can_share_an_address_but_one_address_cannot_try_every_name(lead):
    for at in range(PER_ADDRESS - 1):
        fail(f"student {at}", "192.0.2.1")
    assert [sign_in("lead", "-").status_code for _ in range(2)] == [302, 302]
    fail("one more", "192.0.2.1")
    assert (sign_in("lead", "-").status_code, sign_in("lead", "-", "192.0.2.2").status_code) == (429, 302)


def test_attempts_that_come_together_do_not_slip_past(transactional_db):
    together, checked = threading.Barrier(16), []

    def guess(_):
        together.wait(60)
        try:
            login_throttle.try_password("lead", "192.0.2.1", "", lambda: bool(checked.append(1)))
        except TooManyAttempts:
            pass
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(guess, range(16)))
    assert len(checked) == SignInAttempt.objects.count() <= PER_NAME_AND_ORIGIN


@pytest.mark.parametrize(
    ("behind_proxy", "forwarded", "address"),
    [
        (False, "192.0.2.9", "127.0.0.1"),
        (True, "203.0.113.5, 192.0.2.9", "192.0.2.9"),
        (True, "192.0.2.9:4711", "192.0.2.9"),
        (True, "2001:db8::1", "2001:db8::/64"),
        (True, "[2001:db8::2]:4711", "2001:db8::/64"),
        (True, "::ffff:192.0.2.9", "192.0.2.9"),
        (True, "garbage", "127.0.0.1"),
    ],
)
def test_only_a_proxy_is_believed_about_the_address(rf, settings, behind_proxy, forwarded, address):
    settings.BEHIND_PROXY = behind_proxy
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == address
