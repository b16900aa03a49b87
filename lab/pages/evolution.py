from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render

from accounts.pages import SignedIn
from organisms.access import prompt_for


@login_required
def evolution(request: SignedIn, id: UUID) -> HttpResponse:
    number = request.GET.get("number", "")
    context = {"prompt": prompt_for(request.user, id), "number": number if number.isdecimal() else "1"}
    return render(request, "lab/evolution.html", context)
