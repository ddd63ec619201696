"""Steps through the entry form, in a browser."""

from playwright.sync_api import expect

ROOT = "/admin/sites/demo/content"


def click(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).click()


def go(page, name):
    click(page.get_by_role("navigation", name="Main"), name, "link")


def box(scope, name):
    return scope.get_by_role("textbox", name=name, exact=True)


def saved(page, state="Draft saved"):
    expect(page.locator("#save-state")).to_have_text(state)


def publish(page):
    click(page, "Publish")
    saved(page, "Published")


def pick(scope, name, typed, title):
    scope.get_by_role("combobox", name=name, exact=True).last.press_sequentially(typed)
    scope.locator(".ts-dropdown").get_by_role("option", name=title).click()


def sections(page):
    return page.locator("[data-key=sections] > .rows > li")


def add_block(scope, noun, label):
    scope.get_by_text(f"Add {noun}", exact=True).last.click()
    click(scope.locator(".lb-menu[open]"), label)
