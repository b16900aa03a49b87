from django.urls import path

from cells.external.api import views

urlpatterns = [
    path("connections/<int:id>/test/", views.try_connection),
    path("organisms/<uuid:id>/servers/", views.Servers.as_view()),
]
