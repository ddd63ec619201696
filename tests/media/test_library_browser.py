from playwright.sync_api import expect

from tests.support.api import data
from tests.support.browser import assert_accessible, screenshot
from tests.support.media import BLUE, png, quarters


def drop(page, files):
    listed = [[name, list(content)] for name, content in files.items()]
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        listed,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def test_an_editor_uploads_describes_replaces_and_deletes(studio, page):
    api = studio.api
    page.get_by_role("link", name="Media").click()
    page.wait_for_load_state()
    photo = quarters(900, 600).jpegsave_buffer()
    drop(page, {"flag.jpg": photo, "cut.jpg": photo[:2000], "notes.txt": b"text", "dot.png": png()})
    tiles = page.get_by_role("list", name="Files").get_by_role("link")
    expect(tiles).to_have_count(3)
    expect(page.get_by_role("list", name="Uploads")).to_contain_text("cut.jpgThe image is damaged or cut off")
    assert len(studio.errors) == 1 and "400" in studio.errors.pop()
    assert_accessible(page)
    screenshot(page, "media-library")

    page.get_by_label("Search media").fill("flag")
    page.keyboard.press("Enter")
    expect(tiles).to_have_count(1)
    tiles.click()
    page.wait_for_load_state()
    image = page.locator("#stage img")
    box = image.bounding_box()
    image.click(position={"x": box["width"] * 0.75, "y": box["height"] * 0.25})
    page.get_by_label("Alt text").fill("Four colours")
    assert_accessible(page)
    screenshot(page, "media-file")
    with page.expect_file_chooser() as asked:
        page.get_by_role("button", name="Replace").click()
    asked.value.set_files({"name": "other.png", "mimeType": "image/png", "buffer": png(BLUE)})
    expect(page.locator("#facts")).to_contain_text("60 × 40")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    [asset] = data(api.get("media?search=colours"))
    assert (asset["key"], asset["width"], asset["focus"]) == ("flag.jpg", 60, {"x": 0.75, "y": 0.25})

    api.collection("posts", title="string", photo="media")
    api.publish("posts", title="Spring", photo=asset["id"])
    page.get_by_role("link", name="Delete").click()
    assert "/content/posts/" in page.get_by_role("link", name="Spring").get_attribute("href")
    screenshot(page, "media-delete")
    page.get_by_role("button", name="Delete").click()
    expect(tiles).to_have_count(2)
