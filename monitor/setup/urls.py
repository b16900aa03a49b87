from django.urls import path

from monitor.setup import providers, saved_models
from monitor.setup.first_prompt import first_prompt

FIRST_RUN = {"first_run": True}

urlpatterns = [
    path("start/", providers.connect, FIRST_RUN, name="first_run"),
    path("start/<int:id>/", saved_models.add, FIRST_RUN, name="first_model"),
    path("start/prompt/", first_prompt, name="first_prompt"),
    path("providers/", providers.providers, name="providers"),
    path("providers/new/", providers.connect, name="add_provider"),
    path("providers/found/", providers.found, name="found_providers"),
    path("providers/<int:id>/", providers.edit, name="provider"),
    path("providers/<int:id>/test/", providers.test, name="test_provider"),
    path("providers/<int:id>/delete/", providers.delete, name="delete_provider"),
    path("providers/<int:id>/models/", saved_models.add, name="add_model"),
    path("providers/<int:id>/listing/", saved_models.listing, name="provider_listing"),
    path("models/", saved_models.models, name="models"),
    path("models/<int:id>/", saved_models.edit, name="model"),
    path("models/<int:id>/default/", saved_models.make_default, name="default_model"),
    path("models/<int:id>/delete/", saved_models.delete, name="delete_model"),
]
