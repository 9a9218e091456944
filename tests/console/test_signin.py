def test_the_fixtures_sign_in(console, page):
    assert console.get("/api/v1/users").status_code == 200
    assert "head.office" in page.inner_text("h1")
