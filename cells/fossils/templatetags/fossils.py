from django import template

from organisms.sources import source_names

register = template.Library()
register.simple_tag(source_names)
