"""The first account, joining by invitation, and one's own account."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotator.access import signed_in
from annotator.actions import accounts
from annotator.actions.demo import create_demo
from annotator.actions.login_throttle import TooManyAttempts, try_own_password
from annotator.actions.members import accept_invitation, join_as_newcomer
from annotator.models import Invitation
from annotator.views.errors import error_page
from annotator.views.forms import bind_form, posted_id, run_if_valid
from annotator.views.login import client_address, new_password_field, remember_browser


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label="Your name", max_length=150, widget=forms.TextInput({"autofocus": True, "autocomplete": "username"})
    )
    password = new_password_field()


class FirstAccountForm(NewAccountForm):
    demo = forms.BooleanField(label="Add a demo project to look around in", required=False, initial=True)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)


class PasswordForm(PasswordChangeForm):
    """Throttles guesses at the old password, or a browser left signed in would bypass the sign-in rate limit."""

    retry_after = 0

    def __init__(self, request: HttpRequest) -> None:
        self.account, self.address = signed_in(request.user), client_address(request)
        super().__init__(self.account, request.POST, label_suffix="")

    def clean_old_password(self) -> str:
        password = self.cleaned_data["old_password"]
        try:
            if not try_own_password(self.account, self.address, password):
                raise forms.ValidationError(self.error_messages["password_incorrect"])
        except TooManyAttempts as refusal:
            self.retry_after = refusal.seconds
            raise forms.ValidationError(str(refusal)) from None
        return password


@login_not_required
def first_account(request: HttpRequest) -> HttpResponse:
    if not accounts.needs_first_account():
        return redirect("projects")
    form = bind_form(FirstAccountForm, request)
    if user := run_if_valid(form, lambda given: accounts.create_first_account(given["name"], given["password"])):
        login(request, user)
        onward = redirect("overview", create_demo(user).slug) if form.cleaned_data["demo"] else redirect("projects")
        return remember_browser(onward, user)
    return render(request, "accounts/first.html", {"form": form})


@login_not_required
def join(request: HttpRequest, code: str) -> HttpResponse:
    invitation = Invitation.objects.select_related("project").filter(code=code, expires__gt=timezone.now()).first()
    if invitation is None:
        return error_page(request, 404, "This invitation is no longer open", "Ask the project's lead for a new link.")
    form = bind_form(NewAccountForm, request)
    if request.user.is_authenticated and request.method == "POST":
        accept_invitation(invitation, signed_in(request.user))
    elif user := run_if_valid(form, lambda given: join_as_newcomer(invitation, given["name"], given["password"])):
        login(request, user)
    else:
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    return remember_browser(redirect("project", invitation.project.slug), signed_in(request.user))


def _account_page(request: HttpRequest, **parts: Any) -> HttpResponse:
    user = signed_in(request.user)
    empty = {"token_form": TokenForm(label_suffix=""), "password_form": PasswordChangeForm(user, label_suffix="")}
    return render(request, "accounts/account.html", {"tokens": user.tokens.order_by("pk"), **empty, **parts})


def account(request: HttpRequest) -> HttpResponse:
    form = bind_form(TokenForm, request)
    token = run_if_valid(form, lambda given: accounts.issue_token(signed_in(request.user), given["name"]))
    return _account_page(request, token=token) if token else _account_page(request, token_form=form)


@require_POST
def revoke_token(request: HttpRequest) -> HttpResponse:
    user = signed_in(request.user)
    accounts.revoke_token(user, get_object_or_404(user.tokens, pk=posted_id(request, "token")).pk)
    return redirect("account")


@require_POST
def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request.user)
    form = PasswordForm(request)
    if not form.is_valid():
        response = _account_page(request, password_form=form)
        if form.retry_after:
            response.status_code, response["Retry-After"] = 429, form.retry_after
        return response
    accounts.change_password(user, form.cleaned_data["new_password1"])
    update_session_auth_hash(request, user)
    messages.success(request, "Your password is changed.")
    return remember_browser(redirect("account"), user)
