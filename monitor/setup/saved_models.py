from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import access, actions
from accounts.errors import Invalid
from accounts.model_references import find_references
from accounts.models import Provider, SavedModel, User
from accounts.offers import offer_of, offers_for
from accounts.pages import SignedIn, faults_into, posted
from cells.llm.errors import ModelError
from monitor.setup.common import free_name
from monitor.setup.forms import ChoiceForm, ModelForm
from monitor.setup.probe import candidates, check_provider

LISTED_FACTS = ("context_window", "max_output_tokens", "reasons")


@login_required
def models(request: SignedIn) -> HttpResponse:
    user = request.user
    default = offers_for([user.pk])[user.pk].default
    rows = [(model, offer_of(model)) for model in access.models_for(user).order_by("name")]
    context = {"models": rows, "default": default, "providers": access.providers_for(user).order_by("name")}
    return render(request, "setup/models.html", context)


@login_required
def add(request: SignedIn, id: int, first_run: bool = False) -> HttpResponse:
    provider = access.provider_for(request.user, id)
    form = ChoiceForm(posted(request))
    if form.is_valid():
        with faults_into(form):
            model = _save_choice(request.user, provider, form.cleaned_data, default=first_run)
            if first_run:
                return redirect("first_prompt")
            messages.success(request, f"{model} is ready to use.")
            return redirect("models")
    return render(request, "setup/add_model.html", {"provider": provider, "form": form, "first_run": first_run})


@login_required
def listing(request: SignedIn, id: int) -> HttpResponse:
    provider = access.provider_for(request.user, id)
    context = check_provider(provider)
    if found := context.get("candidates"):
        context["chosen"] = request.GET.get("chosen") or found[0].model.model_id
    return render(request, "setup/listing.html", context | {"provider": provider})


@login_required
def edit(request: SignedIn, id: int) -> HttpResponse:
    model = access.model_for(request.user, id, change=True)
    form = ModelForm(posted(request), initial=vars(model))
    if form.is_valid():
        with faults_into(form):
            messages.success(request, f"{actions.save_model(request.user, model, **form.cleaned_data)} is saved.")
            return redirect("models")
    not_entered = {name: getattr(model, name) for name in ("owner", "provider", "model_id", "provider_pricing")}
    known = offer_of(SavedModel(**not_entered))
    hints: dict[str, float] = {"context_window": known.context_window}
    if known.price_source not in ("missing", "pending"):
        hints |= {"input_price": known.prices.input, "output_price": known.prices.output}
    for name, value in hints.items():
        form.fields[name].widget.attrs["placeholder"] = f"{value:.10g}"
    context = {"model": model, "offer": offer_of(model), "form": form, "references": find_references([model])}
    return render(request, "setup/model.html", context)


@login_required
@require_POST
def make_default(request: SignedIn, id: int) -> HttpResponse:
    actions.save_model(request.user, access.model_for(request.user, id), default=True)
    return redirect("models")


@login_required
@require_POST
def delete(request: SignedIn, id: int) -> HttpResponse:
    model = access.model_for(request.user, id)
    actions.delete_model(request.user, model)
    messages.success(request, f"{model} is removed.")
    return redirect("models")


def _save_choice(user: User, provider: Provider, given: dict[str, Any], *, default: bool) -> SavedModel:
    model_id = given["model_id"] or given["listed"]
    if not model_id:
        raise Invalid.field("model_id", "Choose a model from the list, or type its id.")
    changes = {name: given[name] for name in ("input_price", "output_price") if given[name] is not None}
    if default:
        changes["default"] = True
    if saved := user.saved_models.filter(provider=provider, model_id=model_id).first():
        return actions.save_model(user, saved, **changes)
    with suppress(ModelError):  # what the provider says of it is welcome, not needed
        for candidate in candidates(provider):
            if candidate.model.model_id == model_id:
                changes |= {name: getattr(candidate.model, name) for name in LISTED_FACTS}
    name = free_name(model_id.removeprefix("models/").removesuffix(":latest"), user.saved_models.all())
    return actions.save_model(user, name=name, provider=provider, model_id=model_id, **changes)
