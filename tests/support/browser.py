def a_file(name, content):
    """As Playwright's `set_input_files` takes it."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}
