import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.api import data


class Shell:
    """Runs commands in this process, on files in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments):
        call_command(*map(str, arguments), stdout=(output := io.StringIO()))
        return output.getvalue()

    def refused(self, *arguments):
        with pytest.raises(CommandError) as raised:
            self.run(*arguments)
        return str(raised.value)

    def file(self, name, content):
        """Text and bytes are written as they are, and anything else as JSON."""
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def imports(self, collection, content, *options, name="rows.csv"):
        return self.run("import", "demo", collection, self.file(name, content), *options)

    def refuses(self, collection, content, *options, name="rows.csv"):
        return self.refused("import", "demo", collection, self.file(name, content), *options)


@pytest.fixture
def shell(database, tmp_path):
    return Shell(tmp_path)


def entries(api, collection):
    return data(api.get(f"items/{collection}?sort=createdAt&limit=200"))


def drafts(api, collection):
    """The values of each entry, oldest first, without the empty ones."""
    return [{k: v for k, v in entry["data"].items() if v is not None} for entry in entries(api, collection)]


def types(api, collection):
    return {field["name"]: field["type"] for field in data(api.get(f"collections/{collection}"))["fields"]}


def workbook(*rows, formats=None, **other_sheets):
    from openpyxl import Workbook

    book = Workbook()
    for title, lines in {"": rows, **other_sheets}.items():
        sheet = book.create_sheet(title) if title else book.active
        for line in lines:
            sheet.append(line)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()
