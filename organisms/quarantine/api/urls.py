from django.urls import path

from organisms.quarantine.api import views

urlpatterns = [
    path("organisms/<uuid:id>/quarantine/", views.Holds.as_view()),
    path("organisms/<uuid:id>/quarantine/<int:cell>/", views.OneHold.as_view()),
    path("organisms/<uuid:id>/quarantine/<int:cell>/release/", views.Release.as_view()),
]
