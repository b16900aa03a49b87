from django.urls import path

from organisms.documents.api import views

urlpatterns = [
    path("organisms/<uuid:id>/documents/", views.Documents.as_view()),
    path("organisms/<uuid:id>/documents/<str:slug>/", views.OneDocument.as_view()),
    path("organisms/<uuid:id>/search/", views.Search.as_view()),
    path("organisms/<uuid:id>/citations/", views.Citations.as_view()),
]
