from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts import access, actions
from accounts.actions.providers import draft_provider
from accounts.addresses import host_and_port
from accounts.errors import Invalid
from accounts.model_references import find_references
from accounts.models import Kind, Provider, User
from accounts.offers import offers_for
from accounts.operator import operator_provider, operator_providers
from accounts.pages import SignedIn, faults_into, go_to, posted
from accounts.vault import UNREADABLE, unseal
from monitor.setup.common import free_name
from monitor.setup.forms import ConnectForm, ProviderForm
from monitor.setup.probe import check_provider

BLURBS = {
    Kind.ANTHROPIC: "Claude models",
    Kind.OPENAI: "GPT models",
    Kind.GEMINI: "Gemini models",
    Kind.GROQ: "Open models, served fast",
    Kind.OLLAMA: "Free, on your own machine",
    Kind.OPENAI_COMPATIBLE: "OpenRouter, vLLM and others",
}


@login_required
def providers(request: SignedIn) -> HttpResponse:
    rows = access.providers_for(request.user).order_by("name")
    listed = [(provider, unseal(provider.sealed_key) is None) for provider in rows]
    return render(request, "setup/providers.html", {"providers": listed, "unreadable": UNREADABLE})


@login_required
@sensitive_post_parameters()
def connect(request: SignedIn, first_run: bool = False) -> HttpResponse:
    """Saves a provider once it has answered, and goes on to its models."""
    user, form = request.user, ConnectForm(posted(request))
    context: dict[str, Any] = {"form": form, "first_run": first_run}
    if form.is_valid():
        with faults_into(form):
            given = _operators(user, form.cleaned_data["kind"]) if "import" in request.POST else form.cleaned_data
            draft = draft_provider(user, name="draft", **given)
            if "untested" not in request.POST:
                context["failure"] = check_provider(draft).get("failure")
            if not context.get("failure"):
                provider = _same_as(draft) or actions.save_provider(user, name=_name_for(draft), **given)
                return go_to(request, "first_model" if first_run else "add_model", provider.pk)
    context["kinds"] = [(kind, BLURBS[kind]) for kind in Kind]
    context["ready"] = offers_for([user.pk])[user.pk].default
    return _render_key_form(request, "setup/connect.html", context)


@login_required
def found(request: SignedIn) -> HttpResponse:
    """What can be used without pasting anything. Loaded apart, since looking for Ollama can take seconds."""
    saved = list(access.providers_for(request.user))
    have = {(provider.kind, provider.base_url) for provider in saved}
    offered = [
        p for p in (operator_providers() if request.user.is_superuser else ()) if (p.kind, p.base_url) not in have
    ]
    first_run = "first_run" in request.GET
    context = {"offered": [(Kind(p.kind).label, p) for p in offered], "saved": saved if first_run else []}
    return render(request, "setup/found.html", context | {"first_run": first_run})


@login_required
@sensitive_post_parameters()
def edit(request: SignedIn, id: int) -> HttpResponse:
    provider = access.provider_for(request.user, id, change=True)
    form = ProviderForm(posted(request), initial=vars(provider))
    if not provider.has_key:
        del form.fields["forget_key"]
        form.fields["api_key"].help_text = "None is saved."
        form.fields["base_url"].help_text = ""
    if not request.user.is_superuser:
        del form.fields["open_to_all"]
    if form.is_valid():
        with faults_into(form):
            changes = {"open_to_all": False} | form.cleaned_data
            forget = changes.pop("forget_key", False)
            changes["api_key"] = changes["api_key"] or ("" if forget else None)
            messages.success(request, f"{actions.save_provider(request.user, provider, **changes)} is saved.")
            return go_to(request, "providers")
    references = find_references(provider.saved_models.filter(owner=request.user))
    context = {"provider": provider, "form": form, "references": references}
    return _render_key_form(request, "setup/provider.html", context)


@login_required
@require_POST
def test(request: SignedIn, id: int) -> HttpResponse:
    return render(request, "setup/tested.html", check_provider(access.provider_for(request.user, id)))


@login_required
@require_POST
def delete(request: SignedIn, id: int) -> HttpResponse:
    provider = access.provider_for(request.user, id)
    actions.delete_provider(request.user, provider)
    messages.success(request, f"{provider} is removed.")
    return redirect("providers")


def _render_key_form(request: SignedIn, template: str, context: dict[str, Any]) -> HttpResponse:
    """For htmx, a rejected form gets only its errors, so that the typed key stays in the browser's input."""
    form = context["form"]
    if form.is_bound and request.headers.get("HX-Request"):
        return render(request, "setup/connect_faults.html", context, status=400)
    form.require_key_again()
    return render(request, template, context)


def _operators(user: User, kind: str) -> dict[str, str]:
    access.require_admin(user)
    if not (offered := operator_provider(kind)):
        raise Invalid.field("kind", "The server's environment does not offer this provider.")
    return {"kind": kind, "base_url": offered.base_url, "api_key": offered.api_key}


def _same_as(draft: Provider) -> Provider | None:
    """So that going back a step, or clicking twice, adds no twin."""
    alike = draft.owner.providers.filter(kind=draft.kind, base_url=draft.base_url)
    return next((saved for saved in alike if unseal(saved.sealed_key) == unseal(draft.sealed_key)), None)


def _name_for(draft: Provider) -> str:
    name = host_and_port(draft.base_url)[0] if draft.kind == Kind.OPENAI_COMPATIBLE else draft.kind
    return free_name(name, draft.owner.providers.all())
