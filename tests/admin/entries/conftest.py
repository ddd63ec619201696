import pytest

from tests.admin.entries.forms import Form
from tests.support.admin import member


@pytest.fixture
def editor(blog):
    return member("editor")


@pytest.fixture
def article(blog):
    return blog.publish("articles", title="Rye", slug="rye", body="Less rise.", views=1)


@pytest.fixture
def two_forms(editor, article):
    return Form(editor, "articles", article), Form(member("editor"), "articles", article)
