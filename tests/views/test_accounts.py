from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.actions.accounts import accounts_for_archive, create_account
from annotator.actions.backup.project_deletion import delete_project
from annotator.actions.members import invite, join_as_newcomer, update_member
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Invitation, Membership, Project, Role, SignInAttempt, User
from annotator.queries.activity import audit_entries
from annotator.queries.submissions import Selection
from annotator.queries.users import account_named, listed_accounts, member_named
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


def signs_in(name, password=ACCOUNT["password"]):
    client = Client()
    client.post(reverse("sign-in"), {"username": name, "password": password})
    return client.get(reverse("api-own-account")).json().get("name")


@pytest.mark.parametrize(
    ("name", "other"),
    [("Émile", "e\u0301MILE"), ("Bo Müller", "BO  MÜLLER"), ("İpek Işık", "ipek IŞIK"), ("Σοφός", "ΣΟΦΌΣ")],
)
def test_names_that_differ_in_case_are_one_account(project, lead, name, other):
    invitation = invite(project, Role.ANNOTATOR, lead)
    user = join_as_newcomer(invitation, name, ACCOUNT["password"])
    with pytest.raises(InputError, match="already"):
        join_as_newcomer(invitation, other, "another phrase")
    with pytest.raises(IntegrityError), transaction.atomic():
        User.objects.create_user(other)
    assert signs_in(other) == name
    load(project, corpus(PARSER), annotator=other)
    assert project.annotations.get().user == account_named(other) == member_named(project, other).user == user
    assert len(list(Selection(project, other).records())) == 1
    assert list(listed_accounts(other[:-1])) == [user]
    assert audit_entries(project, actor=other).get().action == "member.joined"


def test_two_such_accounts_from_an_earlier_release_both_stay(lead):
    passwords = {
        "émile": None,
        "Émile": "first phrase",
        "ÉMILÉ": None,
        "Émilé": "second phrase",
        "émilé": "third phrase",
    }
    User.objects.bulk_create(User(username=name, password=make_password(one)) for name, one in passwords.items())
    User.objects.update(folded_name=None)
    migration = import_module("annotator.migrations.0008_account_names")
    migration.fold_names(apps, SimpleNamespace(connection=connection))

    assert [account_named(name).username for name in (*passwords, "ÉMILE")] == [*passwords, "Émile"]
    assert [signs_in(name, one) for name, one in passwords.items() if one] == ["Émile", "Émilé", "émilé"]
    account_named("émilé").save()


def test_an_archives_people_stay_apart_though_their_names_differ_only_in_case(lead):
    here = create_account("émile", None)
    for is_new in (True, False):
        found = list(accounts_for_archive(["Émile", "émile", "LEAD"]))
        assert found == [(account_named("Émile (2)"), is_new), (here, False), (lead, False)]


def test_guessing_the_old_password_is_stopped(client, lead):
    def change(old):
        new = dict.fromkeys(["new_password1", "new_password2"], ACCOUNT["password"])
        return client.post(reverse("change-password"), {"old_password": old} | new)

    client.force_login(lead)
    assert [change("wrong").status_code for _ in range(6)] == [200] * 5 + [429]
    assert "Try again in 10 minutes" in change("-").text
    assert signs_in("lead", "-") == "lead"
    SignInAttempt.objects.update(created=timezone.now() - timedelta(minutes=11))
    client.force_login(lead)
    assert (change("-").status_code, signs_in("lead")) == (302, "lead")


def test_a_lead_can_replace_their_only_project(client, project, lead, first):
    def create(user):
        client.force_login(user)
        return client.post(reverse("api-projects"), {"name": "Again"}, "application/json").status_code

    delete_project(project, Work())
    assert [create(first), create(lead)] == [403, 201]
    Membership.objects.update(role=Role.ANNOTATOR)
    assert create(lead) == 403
