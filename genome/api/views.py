from functools import cached_property
from typing import Any, cast

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import BaseParser, JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.errors import Forbidden, Invalid
from accounts.models import User
from accounts.offers import Offers, offers_for
from accounts.rest import Pages
from genome import access, actions
from genome.api import formats
from genome.api.formats import PhenotypeSerializer, phenotype_json
from genome.models import Phenotype, PhenotypeVersion

SHELF = [
    OpenApiParameter("team", int, description="A team's library in place of your own."),
    OpenApiParameter("site", bool, description="The site-wide library in place of your own."),
]
KEY = OpenApiParameter("key", str, OpenApiParameter.PATH, description="A phenotype's name, or a stored one's id.")


class PhenotypeView(GenericAPIView[Any]):
    serializer_class: Any = PhenotypeSerializer
    renderer_classes = [JSONRenderer, formats.YamlRenderer]

    def get_parsers(self) -> list[BaseParser]:
        return [JSONParser(), *map(formats.YamlParser, formats.YAML_TYPES)]

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @cached_property
    def offers(self) -> Offers:
        return offers_for([self.user.pk])[self.user.pk]

    @property
    def site(self) -> bool:
        return self.request.query_params.get("site", "").lower() in ("true", "1")

    def shelf(self) -> access.Shelf:
        return access.shelf_for(self.user, self.request.query_params.get("team"), site=self.site)

    def entry(self) -> access.Entry:
        return access.entry_for(self.user, self.shelf(), self.kwargs["key"])

    def fields(self) -> dict[str, Any]:
        if not isinstance(self.request.data, dict):
            raise Invalid.field("body", "Must be a mapping of a phenotype's fields.")
        return {name: value for name, value in self.request.data.items() if name not in formats.RECORD}

    def number(self, name: str) -> int | None:
        value = cast(dict[str, Any], self.request.data).get(name)
        if value is not None and type(value) is not int:
            raise Invalid.field(name, "Must be a whole number.")
        return value


@extend_schema(tags=["phenotypes"], parameters=SHELF)
class PhenotypeList(PhenotypeView):
    @extend_schema(operation_id="phenotypes_list", responses=PhenotypeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What each name means in your organisms, built-in phenotypes included."""
        after, size = request.query_params.get("cursor", ""), Pages().get_page_size(request)
        shelf = self.shelf()
        rest = [name for name in access.names_on(shelf) if name > after]
        more = None
        if len(rest) > size:
            more = replace_query_param(request.build_absolute_uri(), "cursor", rest[size - 1])
        results = [phenotype_json(entry, self.offers) for entry in access.entries(shelf, rest[:size])]
        return Response({"results": results, "next": more})

    @extend_schema(responses={201: PhenotypeSerializer})
    def post(self, request: Request) -> Response:
        """Stores a phenotype. One with the name of a built-in or site-wide phenotype takes its place."""
        fields = self.fields()
        team = request.query_params.get("team") or self.number("team")
        row = actions.save_phenotype(self.user, fields, team, site=self.site)
        return Response(phenotype_json(access.Entry.of(row), self.offers), 201)


@extend_schema(tags=["phenotypes"], parameters=[KEY, *SHELF])
class PhenotypeDetail(PhenotypeView):
    def get(self, request: Request, key: str) -> Response:
        return Response(phenotype_json(self.entry(), self.offers))

    def put(self, request: Request, key: str) -> Response:
        """Saves the next version."""
        return self.update(self.stored(), self.fields())

    def patch(self, request: Request, key: str) -> Response:
        """Saves the next version with only these fields changed. Null brings a field's default back."""
        row = self.stored()
        return self.update(row, row.blueprint.dump() | self.fields())

    def delete(self, request: Request, key: str) -> Response:
        """Deletes it, with its history."""
        actions.delete_phenotype(self.user, self.stored().pk)
        return Response(status=204)

    def stored(self) -> Phenotype:
        """A name never reaches past the shelf asked for, so that a repeated DELETE cannot hit the site's."""
        row = self.entry().row
        if row and (self.kwargs["key"].isdecimal() or self.shelf().holds(row)):
            return row
        raise Forbidden("This phenotype is not stored in this library. POST one of the same name to take its place.")

    def update(self, row: Phenotype, fields: dict[str, Any]) -> Response:
        row = actions.update_phenotype(self.user, row.pk, fields, version=self.number("version"))
        return Response(phenotype_json(access.Entry.of(row), self.offers))


@extend_schema_view(get=extend_schema(responses=formats.PhenotypeVersionSerializer(many=True)))
@extend_schema(tags=["phenotypes"], parameters=[KEY, *SHELF])
class VersionList(PhenotypeView):
    ordering = "-version"

    def get(self, request: Request, key: str) -> Response:
        """Its history, the newest first. One that lives in a file has none."""
        page = self.paginate_queryset(
            PhenotypeVersion.objects.filter(phenotype=self.entry().row).select_related("author")
        )
        return self.get_paginated_response([formats.version_json(version) for version in page or ()])
