from playwright.sync_api import expect


def a_file(name, content):
    """As Playwright's `set_input_files` takes it."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def wait_for_focus(element):
    """Keys may go astray until then: `autofocus` takes effect with a frame, which can come after `load`."""
    expect(element).to_be_focused()


def lose_the_next_answer(page, url):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(url, lose, times=1)
