"""The administrator's page of all accounts."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotator.access import administrator
from annotator.actions.accounts import update_account
from annotator.actions.password_resets import make_reset_link
from annotator.corpus.errors import InputError
from annotator.models import User
from annotator.queries.users import listed_accounts
from annotator.views.forms import posted_id

_CHANGES = {
    "deactivate": ({"active": False}, "{} is deactivated. Their sign-ins and tokens have ended, and their work stays."),
    "reactivate": ({"active": True}, "{} can sign in again."),
    "promote": ({"administrator": True}, "{} is an administrator."),
    "demote": ({"administrator": False}, "{} is no longer an administrator."),
}


def accounts(request: HttpRequest) -> HttpResponse:
    """Posting to it makes a reset link, which is shown just once."""
    author, name = administrator(request.user), request.GET.get("name", "").replace("\0", "").strip()
    parts: dict[str, Any] = {"name": name}
    if request.method == "POST":
        parts["reset"] = make_reset_link(get_object_or_404(User, pk=posted_id(request, "account")), author)
    parts["page"] = Paginator(listed_accounts(name), 50).get_page(request.GET.get("page"))
    return render(request, "accounts/accounts.html", parts)


@require_POST
def change_account(request: HttpRequest) -> HttpResponse:
    author, user = administrator(request.user), get_object_or_404(User, pk=posted_id(request, "account"))
    if request.POST.get("change") not in _CHANGES:
        raise InputError("This form is incomplete. Reload the page and try again.")
    change, message = _CHANGES[request.POST["change"]]
    update_account(user, author, **change)
    messages.success(request, message.format(user.username))
    return redirect(reverse("accounts", query=request.GET))
