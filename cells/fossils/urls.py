from django.urls import path

from cells.fossils import pages

urlpatterns = [
    path("fossils/", pages.fossils, name="fossils"),
    path("fossils/suggestions/", pages.suggested, name="fossil_suggestions"),
    path("fossils/suggestions/<str:digest>/", pages.accept, name="accept_suggestion"),
]
