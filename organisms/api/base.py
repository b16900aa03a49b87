"""What the REST views of organisms and cells share: reading a request, paging, and describing both."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import IO, Any, ClassVar, cast, get_args

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, create_model, field_validator
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.errors import Invalid
from accounts.listing import Listing
from accounts.models import User
from accounts.rest import Pages
from organisms.shapes import Json
from organisms.text import clean, preview
from organisms.uploads import MEGABYTE, read_json


class Input(BaseModel):
    """A request's body or its query."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    echoes: ClassVar[Collection[str]] = ()
    """The fields of a GET. Those that cannot be set are ignored, so that a client can write back what it read."""

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        wanted = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and not any(kind in (bool, Any) for kind in (wanted, *get_args(wanted))):
            raise ValueError("Must not be true or false")
        return value


class Error(BaseModel):
    code: str
    detail: str
    fields: dict[str, list[str]] = Field({}, description="With a 400: what is wrong with each field.")


class BoundedJSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_json(stream, parser_context["view"].max_body, "body")


class View(APIView):
    """Handlers load their object first, so that an outsider's 404 comes before any word about the input."""

    parser_classes = [BoundedJSONParser]
    max_body = 4 * MEGABYTE
    ordering: Sequence[str] = ()

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def body[AnInput: Input](self, shape: type[AnInput]) -> AnInput:
        given = self.request.data
        if not isinstance(given, Mapping):
            raise Invalid.field("body", "Must be a JSON object.")
        if unknown := [name for name in given if name not in shape.model_fields and name not in shape.echoes]:
            fault = f"Unknown field. The fields are: {', '.join(shape.model_fields) or 'none'}."
            raise Invalid({clean(preview(name)): [fault] for name in unknown[:20]})
        return _validated(shape, {name: given[name] for name in shape.model_fields if name in given})

    def query[AnInput: Input](self, shape: type[AnInput]) -> AnInput:
        given = self.request.query_params
        return _validated(shape, {name: clean(given[name]) for name in shape.model_fields if given.get(name)})

    def page(self, rows: QuerySet[Any] | Listing[Any], as_json: Callable[[Any], Json]) -> Response:
        pages = Pages()
        found = pages.paginate_queryset(rows, cast(Request, self.request), self) or []
        return pages.get_paginated_response([as_json(row) for row in found])


def _validated[AnInput: Input](shape: type[AnInput], given: Json) -> AnInput:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        raise Invalid.of(error) from None


@cache
def _page_of(shape: type[BaseModel]) -> type[BaseModel]:
    following = Field(description="The address of the next page.")
    return create_model(f"{shape.__name__}Page", results=(list[shape], ...), next=(str | None, following))  # type: ignore[valid-type]


class Paging(Input):
    limit: int | None = Field(None, description="How many results a page holds.")
    cursor: str | None = Field(None, description="Comes in `next`.")


def operation(
    name: str,
    tag: str,
    gives: Any = None,
    *,
    status: int | tuple[int, str] = 200,
    lists: type[BaseModel] | None = None,
    body: Any = None,
    query: type[Input] | None = None,
    headers: Sequence[OpenApiParameter] = (),
    also: Mapping[Any, Any] | None = None,
) -> Callable[[Any], Any]:
    """Describes a handler in the OpenAPI schema. Its docstring is the description."""
    queries = [shape for shape in (query, lists and Paging) if shape]
    parameters = [
        OpenApiParameter(field, _without_null(schema), description=schema.get("description", ""))
        for shape in queries
        for field, schema in shape.model_json_schema()["properties"].items()
    ]
    return extend_schema(
        operation_id=name,
        summary=name.replace("_", " ").capitalize(),
        tags=[tag],
        request=body,
        parameters=[*parameters, *headers],
        responses={status: _page_of(lists) if lists else gives, **(also or {})},
    )


def describe_errors(result: Json, **unused: Any) -> Json:
    """Adds them to each operation of the finished schema, whichever app it is from."""
    result["components"]["schemas"]["Error"] = Error.model_json_schema()
    shape = {"schema": {"$ref": "#/components/schemas/Error"}}
    for operations in result["paths"].values():
        for described in operations.values():
            speaks_yaml = any("yaml" in each["schema"].get("enum", ()) for each in described.get("parameters", ()))
            content = {"application/json": shape} | ({"application/yaml": shape} if speaks_yaml else {})
            described["responses"]["4XX"] = {"description": "Refused; nothing has changed.", "content": content}
            described["responses"]["503"] = {"description": "The database is away.", "content": content}
    return result


def _without_null(schema: Json) -> Json:
    return schema["anyOf"][0] if "anyOf" in schema else schema
