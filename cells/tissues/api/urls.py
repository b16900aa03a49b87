from django.urls import path

from cells.tissues.api import views

urlpatterns = [
    path("organisms/<uuid:id>/wiring/", views.Wiring.as_view()),
    path("organisms/<uuid:id>/mutations/", views.Mutations.as_view()),
    path("organisms/<uuid:id>/mutations/preview/", views.Preview.as_view()),
    path("organisms/<uuid:id>/mutations/<int:number>/", views.OneMutation.as_view()),
    path("organisms/<uuid:id>/mutations/<int:number>/revert/", views.Revert.as_view()),
    path("organisms/<uuid:id>/builder/", views.Builder.as_view()),
    path("organisms/<uuid:id>/dead-letters/", views.DeadLetters.as_view()),
    path("organisms/<uuid:id>/dead-letters/<int:letter>/resend/", views.Resend.as_view()),
    path("prompts/<uuid:id>/trace/", views.Trace.as_view()),
]
