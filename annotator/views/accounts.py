"""The first account, signing in, joining by invitation, and one's own account."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotator.access import signed_in
from annotator.actions import accounts
from annotator.actions.demo import create_demo
from annotator.actions.people import accept_invitation, join_as_newcomer
from annotator.models import Invitation, User
from annotator.views.errors import error_page
from annotator.views.forms import attempt, bound, number


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label="Your name", max_length=150, widget=forms.TextInput({"autofocus": True, "autocomplete": "username"})
    )
    password = forms.CharField(
        help_text="Eight characters or more.",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstAccountForm(NewAccountForm):
    demo = forms.BooleanField(label="Add a demo project to look around in", required=False, initial=True)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That name and password don't match."}

    def clean_username(self) -> str:
        typed = " ".join(self.cleaned_data["username"].split())
        return User.objects.filter(username__iexact=typed).values_list("username", flat=True).first() or typed


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)


@login_not_required
def first_account(request: HttpRequest) -> HttpResponse:
    if not accounts.needs_first_account():
        return redirect("projects")
    form = bound(FirstAccountForm, request)
    if user := attempt(form, lambda given: accounts.create_first_account(given["name"], given["password"])):
        login(request, user)
        return redirect("overview", create_demo(user).slug) if form.cleaned_data["demo"] else redirect("projects")
    return render(request, "accounts/first.html", {"form": form})


class SignIn(LoginView):
    template_name, form_class = "accounts/sign_in.html", SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("first-account") if accounts.needs_first_account() else super().get(request, *args, **kwargs)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}


@login_not_required
def join(request: HttpRequest, code: str) -> HttpResponse:
    invitation = Invitation.objects.select_related("project").filter(code=code, expires__gt=timezone.now()).first()
    if invitation is None:
        return error_page(request, 404, "This invitation is no longer open", "Ask the project's lead for a new link.")
    form = bound(NewAccountForm, request)
    if request.user.is_authenticated and request.method == "POST":
        accept_invitation(invitation, signed_in(request.user))
    elif user := attempt(form, lambda given: join_as_newcomer(invitation, given["name"], given["password"])):
        login(request, user)
    else:
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    return redirect("project", invitation.project.slug)


def _account_page(request: HttpRequest, **parts: Any) -> HttpResponse:
    user = signed_in(request.user)
    empty = {"token_form": TokenForm(label_suffix=""), "password_form": PasswordChangeForm(user, label_suffix="")}
    return render(request, "accounts/account.html", {"tokens": user.tokens.order_by("pk"), **empty, **parts})


def account(request: HttpRequest) -> HttpResponse:
    form = bound(TokenForm, request)
    token = attempt(form, lambda given: accounts.issue_token(signed_in(request.user), given["name"]))
    return _account_page(request, token=token) if token else _account_page(request, token_form=form)


@require_POST
def revoke_token(request: HttpRequest) -> HttpResponse:
    accounts.revoke_token(signed_in(request.user), number(request, "token"))
    return redirect("account")


@require_POST
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(signed_in(request.user), request.POST, label_suffix="")
    if not form.is_valid():
        return _account_page(request, password_form=form)
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed.")
    return redirect("account")
