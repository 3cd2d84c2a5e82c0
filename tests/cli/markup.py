"""Reads the program's HTML and Markdown as a viewer would."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from markdown_it import MarkdownIt

VOID = {"meta", "img", "br", "hr", "wbr"}


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        if tag not in VOID:
            assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def from_html(html):
    parser = Parser()
    parser.feed(f"<root>{html}</root>")
    return parser.builder.close()


def from_markdown(markdown):
    return from_html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def text(element):
    return "".join(element.itertext()).strip()


def rows(element):
    return [[text(cell) for cell in row] for row in element.iter("tr")]
