"""Tables, figures and the report page. Nothing here knows one kind of study from another."""

from collections.abc import Mapping
from typing import Any

Settings = Mapping[str, Any]  # as in settings.json
