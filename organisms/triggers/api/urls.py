from django.urls import path

from organisms.triggers.api import views

urlpatterns = [
    path("organisms/<uuid:id>/triggers/", views.Triggers.as_view()),
    path("triggers/<uuid:id>/", views.OneTrigger.as_view()),
    path("triggers/<uuid:id>/secret/", views.Secret.as_view()),
    path("triggers/<uuid:id>/firings/", views.Firings.as_view()),
    path("webhooks/<uuid:id>/", views.Webhook.as_view(), name="webhook"),
]
