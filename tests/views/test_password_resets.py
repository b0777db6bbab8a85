import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from annotator.actions.accounts import issue_token, update_account
from annotator.actions.members import invite, update_member
from annotator.actions.password_resets import make_reset_link
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.models import AuditEntry, Membership, Role, User
from tests.helpers import PARSER, SCHEME, corpus, load

NEW = {"password": "a long new phrase"}


@pytest.fixture
def administrator(lead):
    return User.objects.get(is_superuser=True)


def signed_in_as(user):
    (client := Client()).force_login(user)
    return client


def is_signed_in(client):
    return client.get(reverse("account")).status_code == 200


def works(token):
    return Client().get(reverse("api-own-account"), headers={"Authorization": f"Bearer {token}"}).status_code == 200


def printed(*command):
    call_command(*command, stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue().strip()


def test_a_leads_link_sets_a_password_once_and_ends_all_else(client, project, lead, first):
    elsewhere, token = signed_in_as(first), issue_token(first, "a script")
    page = signed_in_as(lead).post(reverse("people", args=["study"]), {"member": first.memberships.get().pk})
    link = re.search(r'value="(http://testserver/reset/[^"]+)"', page.text)[1]
    assert "too common" in client.post(link, {"password": "password"}).text
    assert (is_signed_in(elsewhere), works(token)) == (True, True)
    client.post(link, NEW)
    assert (is_signed_in(client), is_signed_in(elsewhere), works(token)) == (True, False, False)
    assert Client().post(link, NEW).status_code == 404
    assert Client().post(reverse("sign-in"), {"username": first.username, **NEW}).status_code == 302
    assert list(AuditEntry.objects.filter(action__contains="reset").order_by("pk").values_list("action", "actor")) == [
        ("reset-link.made", "lead"),
        ("password.reset", "first annotator"),
    ]


def test_a_new_link_ends_the_one_before(client, lead, administrator, first, second):
    links = [make_reset_link(user, author) for user, author in ((first, lead), (second, lead), (first, administrator))]
    assert [client.get(link.path).status_code for link in links] == [404, 200, 200]


def test_each_token_that_a_reset_or_a_deactivation_ends_is_in_the_audit_log(client, lead, administrator, first, second):
    for user, purpose in ((first, "a script"), (first, "a notebook"), (second, "a script")):
        issue_token(user, purpose)
    client.post(make_reset_link(first, lead).path, NEW)
    signed_in_as(administrator).patch(reverse("api-account", args=[second.pk]), {"active": False}, "application/json")
    assert list(AuditEntry.objects.filter(action="token.revoked").order_by("pk").values_list("actor", "detail")) == [
        ("first annotator", "a script, for first annotator"),
        ("first annotator", "a notebook, for first annotator"),
        ("administrator", "a script, for second annotator"),
    ]


def test_a_link_expires_and_is_for_one_person(client, settings, lead, first, second):
    path = make_reset_link(first, lead).path
    assert client.get(path).status_code == 200
    assert client.get(path.replace(f"/{first.pk}-", f"/{second.pk}-")).status_code == 404
    assert client.get(path.replace(f"/{first.pk}-{lead.pk}-", f"/{first.pk}-0-")).status_code == 404
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert client.get(path).status_code == 404


@pytest.mark.parametrize("change", ["joins another project", "has left another", "administers", "the lead leaves"])
def test_a_link_never_takes_a_lead_further(client, project, lead, first, enrol, administrator, change):
    earlier = make_reset_link(first, lead).path
    if change == "administers":
        update_account(first, administrator, administrator=True)
    elif change == "the lead leaves":
        enrol("successor", Role.LEAD)
        update_member(lead.memberships.get(), role=Role.LEAD, active=False)
    else:
        other = create_project("Other", SCHEME, administrator)
        Membership.objects.create(project=other, user=lead, role=Role.ADJUDICATOR)
        Membership.objects.create(project=other, user=first, active=change == "joins another project")
    with pytest.raises(InputError, match="Ask an administrator"):
        make_reset_link(first, lead)
    assert client.post(earlier, NEW).status_code == 404
    assert client.post(make_reset_link(first, administrator).path, NEW).status_code == 302


def test_the_commands_let_someone_claim_imported_work_and_script(client, project):
    load(project, corpus(PARSER), annotator="Imported")
    client.post(printed("reset-password", "imported", "--url", "http://testserver/"), NEW)
    assert client.get(reverse("api-annotations", args=["study"])).json()["count"] == 1
    assert works(printed("token", "Imported", "--for", "nightly export"))
    assert re.search(r"nightly export .*last used", client.get(reverse("account")).text)
    with pytest.raises(CommandError, match="Nobody is called"):
        printed("token", "nobody")


def test_deactivating_ends_sign_ins_tokens_and_links_for_good(client, administrator, first):
    theirs, unused, token = signed_in_as(first), signed_in_as(first), issue_token(first, "a script")
    link = make_reset_link(User.objects.get(pk=first.pk), None).path
    page = signed_in_as(administrator)

    def sign_in():
        return client.post(reverse("sign-in"), {"username": first.username, "password": "-"}).status_code

    page.post(reverse("change-account"), {"account": first.pk, "change": "deactivate"})
    assert (is_signed_in(theirs), works(token), sign_in()) == (False, False, 200)
    page.post(reverse("change-account"), {"account": first.pk, "change": "reactivate"})
    assert (is_signed_in(unused), works(token), client.get(link).status_code, sign_in()) == (False, False, 404, 302)


def test_there_is_always_an_administrator(administrator, lead):
    update_account(lead, administrator, administrator=True)
    with pytest.raises(InputError, match="another administrator"):
        update_account(administrator, administrator, active=False)
    update_account(administrator, lead, administrator=False)
    with pytest.raises(InputError, match="no longer"):
        update_account(lead, administrator, administrator=False)


@pytest.mark.parametrize("deactivated", [False, True])
def test_a_former_lead_has_no_invitation_to_come_back_by(project, lead, enrol, administrator, deactivated):
    former = enrol("former", Role.LEAD)
    for role in Role:
        invite(project, role, lead)
    if deactivated:
        update_account(former, administrator, active=False)
    else:
        update_member(former.memberships.get(), role=Role.ANNOTATOR, active=True)
    assert [invitation.role for invitation in project.invitations.all()] == ["annotator"]


def test_the_first_account_can_be_made_by_command(client, db):
    client.post(printed("first-account", "keeper", "--url", "http://testserver"), NEW)
    assert client.get(reverse("accounts")).status_code == 200
    with pytest.raises(CommandError, match="has been made already"):
        printed("first-account", "another")
