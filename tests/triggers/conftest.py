from tests.api.conftest import admin, organism, outsider, owner, path, team, teammate, viewer  # noqa: F401
from tests.runtime.conftest import backing  # noqa: F401
