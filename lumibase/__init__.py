import os

__version__ = "0.2.0"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lumibase.settings")
