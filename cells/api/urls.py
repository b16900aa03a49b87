from django.urls import path

from cells.api import cells, portable

urlpatterns = [
    path("organisms/<uuid:id>/snapshot/", cells.TakeSnapshot.as_view()),
    path("organisms/<uuid:id>/cells/", cells.Cells.as_view()),
    path("organisms/<uuid:id>/cells/<int:cell>/", cells.OneCell.as_view()),
    path("organisms/<uuid:id>/cells/<int:cell>/transcript/", cells.Transcript.as_view()),
    path("organisms/<uuid:id>/cells/<int:cell>/cancel/", cells.CancelCell.as_view()),
    path("organisms/<uuid:id>/cells/<int:cell>/message/", cells.MessageCell.as_view()),
    path("organisms/<uuid:id>/export/", portable.ExportOrganism.as_view()),
    path("organisms/import/", portable.ImportOrganism.as_view()),
    path("prompts/<uuid:id>/fork/", portable.Fork.as_view()),
]
