from django.urls import path

from cells.external import pages

urlpatterns = [
    path("connections/", pages.connections, name="connections"),
    path("connections/new/<str:kind>/", pages.add, name="add_connection"),
    path("connections/<int:id>/", pages.edit, name="connection"),
    path("connections/<int:id>/delete/", pages.delete, name="delete_connection"),
    path("connections/<int:id>/test/", pages.try_own, name="test_connection"),
    path("connections/site/<str:name>/test/", pages.try_operators, name="test_site_server"),
]
