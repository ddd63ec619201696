"""Settings, one module per subject. Operators change them through environment variables only."""

from lumibase.settings.admin import *  # noqa: F403
from lumibase.settings.caching import *  # noqa: F403
from lumibase.settings.database import *  # noqa: F403
from lumibase.settings.edge import *  # noqa: F403
from lumibase.settings.logging import *  # noqa: F403
from lumibase.settings.media import *  # noqa: F403
from lumibase.settings.web import *  # noqa: F403
from lumibase.settings.worker import *  # noqa: F403
