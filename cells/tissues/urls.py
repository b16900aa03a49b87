from django.urls import path

from cells.tissues import example

urlpatterns = [path("examples/lanes/", example.start, name="tissue_example")]
