from django.urls import path

from organisms.triggers import pages

urlpatterns = [
    path("organisms/<uuid:id>/triggers/", pages.triggers, name="triggers"),
    path("organisms/<uuid:id>/triggers/new/<str:kind>/", pages.new, name="new_trigger"),
    path("triggers/<uuid:id>/", pages.edit, name="edit_trigger"),
    path("triggers/<uuid:id>/<str:verb>/", pages.act, name="act_on_trigger"),
]
