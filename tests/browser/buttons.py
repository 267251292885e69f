"""Press a button by its words, whatever icon it has."""


def button(page, name):
    return page.get_by_role("button").filter(has=page.get_by_text(name, exact=True))


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.url, started.value.path().read_bytes()
