"""Signing in, with a password or with a link that sets one."""

import ipaddress
import secrets
from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotator.actions import password_resets
from annotator.actions.accounts import needs_first_account
from annotator.actions.login_throttle import TooManyAttempts, name_digest, try_password
from annotator.models import User
from annotator.queries.users import find_account
from annotator.views.errors import error_page
from annotator.views.forms import bind_form, run_if_valid

_BROWSER_COOKIE = "rubricator_browser"
_BROWSER_KNOWN_FOR = timedelta(days=365)


def client_address(request: HttpRequest) -> str:
    """The client's IP address. We trust only the last entry of X-Forwarded-For, since the client can forge the rest."""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip() if settings.BEHIND_PROXY else ""
    # Some proxies add the port, as in 192.0.2.1:80 and [2001:db8::1]:80.
    for given in (forwarded, forwarded.rpartition(":")[0].strip("[]"), request.META.get("REMOTE_ADDR", "")):
        try:
            address = ipaddress.ip_address(given)
        except ValueError:
            continue
        if isinstance(address, ipaddress.IPv4Address):
            return str(address)
        # One subscriber gets a whole /64 of IPv6, so it counts as one address.
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return "unknown"


def _cookie_salt(name: str) -> str:
    """The salt includes the password's hash, so that changing the password invalidates these cookies."""
    return name_digest(name) + (account.password if (account := find_account(name)) else "")


def _known_browser(request: HttpRequest, name: str) -> str:
    return request.get_signed_cookie(_BROWSER_COOKIE, "", _cookie_salt(name), _BROWSER_KNOWN_FOR) or ""


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    """Sets the cookie that gives this browser its own rate limit, so that other people's failures can't lock it out."""
    response.set_signed_cookie(
        _BROWSER_COOKIE, secrets.token_hex(16), _cookie_salt(user.username), max_age=_BROWSER_KNOWN_FOR,
        path=reverse("sign-in"), secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax",
    )  # fmt: skip
    return response


def new_password_field(label: str = "Password") -> forms.CharField:
    return forms.CharField(
        label=label,
        help_text="Eight characters or more.",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That name and password don't match."}
    request: HttpRequest
    retry_after = 0

    def clean_username(self) -> str:
        typed = " ".join(self.cleaned_data["username"].split())
        return account.username if (account := find_account(typed)) else typed

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        name = self.cleaned_data["username"]

        def is_right() -> bool:
            self.user_cache = authenticate(self.request, username=name, password=self.cleaned_data["password"])
            return self.user_cache is not None

        try:
            if not try_password(name, client_address(self.request), _known_browser(self.request, name), is_right):
                raise self.get_invalid_login_error()
        except TooManyAttempts as refusal:
            self.retry_after = refusal.seconds
            raise forms.ValidationError(str(refusal)) from None
        return self.cleaned_data


class SignIn(LoginView):
    template_name, form_class = "accounts/sign_in.html", SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("first-account") if needs_first_account() else super().get(request, *args, **kwargs)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}

    def form_valid(self, form: Any) -> HttpResponse:
        return remember_browser(super().form_valid(form), form.get_user())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.retry_after:
            response.status_code, response["Retry-After"] = 429, form.retry_after
        return response


class ResetForm(forms.Form):
    password = new_password_field("New password")


@login_not_required
def reset_password(request: HttpRequest, code: str) -> HttpResponse:
    if not (owner := password_resets.owner_of(code)):
        advice = "It has been used, or is out of date. Ask a lead or an administrator for a new one."
        return error_page(request, 404, "This link no longer works", advice)
    form = bind_form(ResetForm, request)
    if run_if_valid(form, lambda given: password_resets.reset_password(owner, code, given["password"])):
        login(request, owner)
        messages.success(request, "Your password is set.")
        return remember_browser(redirect("projects"), owner)
    return render(request, "accounts/reset.html", {"form": form, "owner": owner})
