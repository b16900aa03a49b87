from django.urls import path

from cells.fossils.api import views

urlpatterns = [
    path("fossils/", views.Fossils.as_view()),
    path("fossils/suggestions/", views.Suggestions.as_view()),
    path("fossils/suggestions/<str:digest>/accept/", views.Accept.as_view()),
]
