from django.urls import path

from genome.pages import browse, edit

urlpatterns = [
    path("library/", browse.library, name="library"),
    path("library/new/", edit.new, name="library_new"),
    path("library/import/", edit.import_file, name="library_import"),
    path("library/export/", browse.export_all, name="library_export"),
    path("library/phenotypes/<slug:key>/", browse.phenotype, name="phenotype"),
    path("library/phenotypes/<slug:key>/history/", browse.history, name="phenotype_history"),
    path("library/phenotypes/<slug:key>/export/", browse.export_one, name="phenotype_export"),
    path("library/phenotypes/<slug:key>/copy/", edit.copy, name="phenotype_copy"),
    path("library/phenotypes/<int:id>/edit/", edit.edit, name="phenotype_edit"),
    path("library/phenotypes/<int:id>/restore/<int:version>/", edit.restore, name="phenotype_restore"),
    path("library/phenotypes/<int:id>/delete/", edit.delete, name="phenotype_delete"),
]
