"""Using the console without a browser: reading its HTML, following links and sending forms."""

from html.parser import HTMLParser

_VOID = {"br", "img", "input", "link", "meta"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, tag):
        return [element for element in self.walk() if element.tag == tag]

    def get(self, id):
        return next((each for each in self.walk() if each.attributes.get("id") == id), None)

    @property
    def exact_text(self):
        return "".join(c if isinstance(c, str) else c.exact_text for c in self.children)

    @property
    def text(self):
        parts = (child if isinstance(child, str) else child.text for child in self.children)
        return " ".join(" ".join(parts).split())

    def links(self, text):
        return [link.attributes["href"] for link in self.all("a") if link.text.startswith(text)]

    def rows(self):
        return [row.text for body in self.all("tbody") for row in body.all("tr")]

    def form(self, action):
        return next(form for form in self.all("form") if form.attributes["action"].endswith(action))

    def fields(self):
        """What a browser would send."""
        inputs = [each.attributes for each in self.all("input")]
        sent = [each for each in inputs if each.get("type") != "checkbox" or "checked" in each]
        texts = {
            t.attributes["name"]: t.exact_text.removeprefix("\n") for t in self.all("textarea")
        }
        return {each["name"]: each.get("value", "") for each in sent} | texts


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", [])]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, attributes))
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(response):
    parser = _Parser()
    parser.feed(response.text)
    (page,) = parser.open
    page.status, page.path = response.status_code, response.url.path
    return page


class Reader:
    def __init__(self, client):
        self.client = client

    async def open(self, address, status=200):
        page = parse(await self.client.get(address))
        assert page.status == status, page.text
        return page

    async def send(self, form, **typed):
        return parse(await self.client.post(form.attributes["action"], data=form.fields() | typed))

    async def whole(self, element):
        response = await self.client.get(element.links("See it whole")[0])
        assert response.headers["content-type"].startswith("text/plain")
        return response.text
