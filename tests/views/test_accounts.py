from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotator.actions.people import invite, update_member
from annotator.corpus.errors import InputError
from annotator.models import Invitation, Project, Role, User
from tests.helpers import PARSER, corpus, load

ACCOUNT = {"name": "Newcomer", "password": "a long phrase"}


def test_the_first_visit_makes_the_first_account_once(client, db):
    load("From the command line", corpus(PARSER), annotator="Newcomer")
    assert client.get("/", follow=True).redirect_chain[-1][0] == reverse("first-account")
    assert b"too common" in client.post(reverse("first-account"), ACCOUNT | {"password": "password"}).content
    page = client.post(reverse("first-account"), ACCOUNT | {"demo": "on"}, follow=True)
    assert (b"Model-labelled A" in page.content, Project.objects.count()) == (True, 2)
    assert b"From the command line" in client.get("/").content
    client.logout()
    client.post(reverse("first-account"), ACCOUNT | {"name": "Latecomer"})
    assert list(User.objects.filter(is_superuser=True).values_list("username", flat=True)) == ["Newcomer"]
    assert (
        client.post(reverse("sign-in"), {"username": "newcomer ", "password": ACCOUNT["password"]}).status_code == 302
    )


def test_an_invitation_makes_an_annotator_until_it_expires(client, project, lead):
    url = reverse("join", args=[invite(project, Role.ANNOTATOR, lead).code])
    assert b"already" in client.post(url, ACCOUNT | {"name": "LEAD"}).content
    assert b"Start annotating" in client.post(url, ACCOUNT, follow=True).content
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(url).status_code == 404


def test_an_invitation_neither_demotes_nor_brings_back(client, project, lead, first):
    url = reverse("join", args=[invite(project, Role.ANNOTATOR, lead).code])
    update_member(project.members.get(user=first), role=Role.ANNOTATOR, active=False)
    for person in (lead, first):
        client.force_login(person)
        client.post(url)
    assert list(project.members.order_by("pk").values_list("role", "active")) == [("lead", True), ("annotator", False)]


def test_a_project_keeps_a_lead(project, lead):
    with pytest.raises(InputError, match="needs a lead"):
        update_member(project.members.get(), role=Role.ANNOTATOR, active=True)
