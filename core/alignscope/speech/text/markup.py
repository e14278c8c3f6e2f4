"""HTML and Markdown in a transcript. What is in angle brackets and no element of HTML, as <VOCNOISE> is, stays."""

import html

import regex

_BLOCKS = (
    "p|div|h[1-6]|li|ul|ol|dl|dt|dd|tr|table|thead|tbody|blockquote|pre|hr|br|section|article|header|footer|main|aside"
    "|figure|figcaption|center|body|html"
)
_INLINE = "em|strong|span|font|sub|sup|small|big|code|tt|cite|mark|abbr|ins|del|time|img|wbr|meta|link|td|th|[abiqsu]"
_ELEMENT = regex.compile(
    rf"""<(?P<closing>/?)(?:(?P<block>{_BLOCKS})|(?P<inline>{_INLINE}))(?:\s+[\w:-]+\s*=[^<>]{{0,2000}})?\s*/?>""",
    regex.IGNORECASE,
)
_HIDDEN_OPENING = regex.compile(r"<!--|<(head|script|style|nav|rt|rp)(?:\s[^<>]{0,500})?>", regex.IGNORECASE)
_ANY_TAG = regex.compile(r"<[!?/]?[A-Za-z][^<>]{0,5000}>")
_ENTITY = regex.compile(r"&#?\w{1,30};")
_TARGET = r"\(<?(?=[^\s()]{0,500}[./#:])[^\s()]{1,2000}(?:\([^\s()]{0,200}\)[^\s()]{0,200})?(?: \"[^\"\n]{0,200}\")?\)"
_MARKDOWN = (  # each with a character without which it cannot match
    (
        "]",
        regex.compile(
            rf"!\[[^\[\]]{{0,500}}\]{_TARGET}|\[\^\w{{1,20}}\]:?|(?m:^ {{0,3}}\[[^\[\]\n]+\]: +<?https?://.*)"
        ),
        "",
    ),
    ("]", regex.compile(rf"\[([^\[\]]{{1,500}})\]{_TARGET}"), r"\1"),
    ("#", regex.compile(r"(?m)^#{1,6} +"), ""),
    ("*", regex.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*]{1,500})(?<=\S)\1(?![\w*])"), r"\2"),
    ("_", regex.compile(r"(?<!\w)(_{1,3})(?=[^\s_])([^_]{1,500})(?<=\S)\1(?!\w)"), r"\2"),
)


def without_markup(text: str) -> str:
    """Typed text without the tags, links and emphasis that may be scattered in it."""
    if "<" in text:
        text = _without_elements(_without_hidden(text))
    for sign, pattern, replacement in _MARKDOWN:
        if sign in text:
            text = pattern.sub(replacement, text)
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text


def text_of_html(page: str) -> str:
    """What a browser would show, a paragraph to a line. Entities are left to `without_markup`."""
    return _ANY_TAG.sub("", _without_elements(regex.sub(r"\s+", " ", _without_hidden(page))))


def text_of_markdown(source: str) -> str:
    from markdown_it import MarkdownIt

    source = regex.sub(r"\A---\n(?:[\w -].*\n){1,50}?---\n", "", source)  # front matter
    # Indented verse is no code, and a line such as "[Ann]: Hello" no link's definition.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    source = regex.sub(r"(?m)^( {0,3})\[(?=[^\[\]\n]+\]:(?! *<?(?:https?:|\S*[/#]|\S+\.\w)))", r"\1\\[", source)
    return _without_elements(str(parser.render(source)))


def _without_hidden(text: str) -> str:
    """Without comments, scripts and the like."""
    parts, done, unclosed = [], 0, set()
    for opening in _HIDDEN_OPENING.finditer(text):
        end = f"</{opening[1].lower()}>" if opening[1] else "-->"
        if opening.start() < done or end in unclosed:
            continue
        if closing := regex.compile(end, regex.IGNORECASE).search(text, opening.end()):
            parts.append(text[done : opening.start()])
            done = closing.end()
        else:
            unclosed.add(end)
    return "".join(parts) + text[done:]


def _without_elements(text: str) -> str:
    closed = {match["inline"].lower() for match in _ELEMENT.finditer(text) if match["closing"] and match["inline"]}

    def shown(match: regex.Match[str]) -> str:
        name = (match["inline"] or "").lower()
        if len(name) == 1 and name not in closed and "=" not in match[0]:
            return str(match[0])  # some corpora write <B> for a breath
        return "\n" if match["block"] else "\t" if name in ("td", "th") else ""

    return str(_ELEMENT.sub(shown, text))
