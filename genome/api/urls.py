from django.urls import path

from genome.api import views

urlpatterns = [
    path("phenotypes/", views.PhenotypeList.as_view()),
    path("phenotypes/<slug:key>/", views.PhenotypeDetail.as_view()),
    path("phenotypes/<slug:key>/versions/", views.VersionList.as_view()),
]
