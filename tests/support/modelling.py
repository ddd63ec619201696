"""Steps through the admin's modelling forms, for browser tests."""


def start_collection(page, label, public=True):
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Collections").click()
    page.get_by_role("link", name="New collection").click()
    page.get_by_label("Label").fill(label)
    page.get_by_label("Public").set_checked(public)


def add_field(page, label, kind, *flags):
    """`kind` and `flags` are as the form words them. Gives the field's row."""
    rows = page.get_by_role("group", name="Field", exact=True)
    page.wait_for_load_state()
    page.get_by_role("button", name="Add field").click()
    row = rows.nth(rows.count() - 1)
    row.get_by_label("Label").fill(label)
    row.get_by_label("Type", exact=True).select_option(label=kind)
    for flag in flags:
        row.get_by_label(flag).check()
    return row
