from django.urls import path

from cells.exports.api import views

urlpatterns = [
    path("organisms/<uuid:id>/exports/", views.Exports.as_view()),
    path("exports/<uuid:id>/", views.OneExport.as_view()),
    path("exports/<uuid:id>/file/", views.ExportFile.as_view(), name="export_file"),
]
