"""The private names of libraries that the product uses, and a scan of the source that finds them."""

import ast
import importlib
import inspect
import pkgutil
from typing import NamedTuple

from tests.site.test_requirements import PACKAGES
from tests.support.served import REPOSITORY


class PrivateUse(NamedTuple):
    distribution: str
    path: str  # of the file that uses the names
    owner: str  # the module, class or function that defines them
    names: str  # separated by spaces; one without an underscore is undocumented


HANDLER, SERVER = "zygote_site/web/handler.py", "zygote_site/web/server.py"
CURSOR, REDIS_LAYER = "zygote_site/postgres/cursor.py", "organisms/layers/redis.py"
OPENAI_SDK = "cells/llm/openai_sdk.py"
PRIVATE_USES = [
    PrivateUse("channels-redis", REDIS_LAYER, "channels_redis.pubsub:RedisPubSubChannelLayer", "_get_layer"),
    PrivateUse(
        "channels-redis", REDIS_LAYER, "channels_redis.pubsub:RedisPubSubLoopLayer", "_shards _get_group_channel_name"
    ),
    PrivateUse(
        "channels-redis", REDIS_LAYER, "channels_redis.pubsub:RedisSingleShardConnection", "_ensure_redis _redis"
    ),
    PrivateUse("daphne", SERVER, "daphne.server", "twisted_loop"),
    PrivateUse("daphne", SERVER, "daphne.server:Server", "connections endpoints"),
    PrivateUse("django", "accounts/compiled.py", "django.db.models.sql:Query", "get_compiler"),
    PrivateUse(
        "django",
        "accounts/compiled.py",
        "django.db.models.sql.compiler:SQLCompiler",
        "as_sql col_count connection get_converters select",
    ),
    PrivateUse("django", "accounts/receivers.py", "django.contrib.auth.base_user:AbstractBaseUser", "_password"),
    PrivateUse("django", "cells/store/loading.py", "django.db.models:Q.__init__", "_connector"),
    PrivateUse("django", HANDLER, "django.core.handlers.asgi:ASGIRequest", "_files"),
    PrivateUse(
        "django",
        HANDLER,
        "django.core.handlers.asgi:ASGIHandler",
        "chunk_size create_request handle read_body run_get_response send_response",
    ),
    PrivateUse(
        "django",
        HANDLER,
        "django.core.handlers.base:BaseHandler",
        "_exception_middleware _get_response _get_response_async _middleware_chain _template_response_middleware "
        "_view_middleware load_middleware resolve_request",
    ),
    PrivateUse(
        "django-allauth",
        "accounts/sign_in.py",
        "allauth.account.adapter:DefaultAccountAdapter",
        "_delete_login_attempts_cached_email",
    ),
    PrivateUse("djangorestframework", "organisms/triggers/api/views.py", "rest_framework.request:Request", "_request"),
    PrivateUse("httpx2", OPENAI_SDK, "httpx2:Request", "_content"),
    PrivateUse("httpx2", "cells/llm/sdk_client.py", "httpx2:Response", "_content"),
    PrivateUse("ollama", "cells/llm/protocols/ollama.py", "ollama:AsyncClient", "_request"),
    PrivateUse("openai", OPENAI_SDK, "openai", "_models"),
    PrivateUse("openai", OPENAI_SDK, "openai._models", "FinalRequestOptions"),
    PrivateUse("openai", OPENAI_SDK, "openai:AsyncOpenAI", "_build_request"),
    PrivateUse("psycopg", CURSOR, "psycopg:Connection", "_get_tx_start_command lock"),
    PrivateUse(
        "psycopg", CURSOR, "psycopg:ClientCursor", "_check_results _convert_query _query _reset _set_results _tx"
    ),
    PrivateUse("python", "organisms/jobs.py", "threading", "_register_atexit"),
    PrivateUse("twisted", SERVER, "twisted.web.http:_GenericHTTPChannelProtocol", "_channel"),
    PrivateUse("twisted", SERVER, "twisted.web.http:HTTPChannel", "_path _respondToBadRequestAndDisconnect"),
]
# Django and `namedtuple` document these.
PUBLIC_NAMES = {"_base_manager", "_default_manager", "_meta", "_state", "_asdict", "_fields", "_make", "_replace"}


def is_private(name):
    return name.startswith("_") and name.strip("_") != "" and not name.endswith("__") and name not in PUBLIC_NAMES


def get_own_attributes(cls):
    """Those in the body of `cls`, and those that its methods assign to `self`."""
    return {*vars(cls), *vars(cls).get("__static_attributes__", ())}


def find_missing_names(use):
    owner = pkgutil.resolve_name(use.owner)
    if isinstance(owner, type):
        defined = set().union(*map(get_own_attributes, owner.__mro__))
    else:
        defined = inspect.signature(owner).parameters if callable(owner) else dir(owner)
    return [name for name in use.names.split() if name not in defined]


def get_referenced_names(node):
    match node:
        case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
            return [name]
        case ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(str(name)), *_]):
            return [name]
        case ast.ImportFrom(str(module), aliases) if module.partition(".")[0] not in PACKAGES:
            return [*module.split("."), *(alias.name for alias in aliases)]
        case ast.Import(aliases):
            return [part for alias in aliases for part in alias.name.split(".")]
    return []


def get_defined_names(node):
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            return [name]
        case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
            return [name]
    return []


def collect_private_names(tree, get_names):
    return {name for node in ast.walk(tree) for name in get_names(node) if is_private(name)}


def find_private_names(path):
    """The private names in a file that the file does not define, or that a library's base class defines."""
    tree = ast.parse((REPOSITORY / path).read_text())
    own_names, inherited_names = collect_private_names(tree, get_defined_names), set()
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.bases:
            names = collect_private_names(node, get_defined_names) | collect_private_names(node, get_referenced_names)
            module = importlib.import_module(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
            for base in getattr(module, node.name).__mro__:
                is_own = base.__module__.partition(".")[0] in PACKAGES
                (own_names if is_own else inherited_names).update(names & get_own_attributes(base))
    return (collect_private_names(tree, get_referenced_names) - own_names) | inherited_names


def scan_product():
    """Each use as a pair of the file's path and the name."""
    files = (file for package in PACKAGES for file in (REPOSITORY / package).rglob("*.py"))
    paths = [file.relative_to(REPOSITORY).as_posix() for file in files if file.parent.name != "migrations"]
    return {(path, name) for path in paths for name in find_private_names(path)}
