from django.urls import path

from cells.exports import pages

urlpatterns = [
    path("organisms/<uuid:id>/exports/", pages.start, name="start_export"),
    path("exports/<uuid:id>/", pages.progress, name="export_progress"),
]
