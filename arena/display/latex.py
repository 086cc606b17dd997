"""Formats tables as LaTeX that compiles with any engine and no package, whatever the labels."""

import re
import unicodedata
from typing import Final

from arena.display.escaping import printable
from arena.display.tables import Column, Table

_RULES: Final = "".join(
    rf"\providecommand{{\{name}rule}}{{\hline}}" for name in ("top", "mid", "bottom")
)
"""The rules are those of the package booktabs if it is loaded, and plain ones if not."""

_GREEK: Final = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SYMBOLS: Final = {
    **{character: f"\\{character}" for character in "#%&_{}"},
    # After \\, these would be read as its options.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{
        character: rf"$\{name}$"
        for character, name in zip(
            "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ±×≤≥∞→",  # noqa: RUF001
            f"{_GREEK} pm times leq geq infty to".split(),
            strict=True,
        )
    },
    **{
        character: rf"\{name}{{}}"
        for character, name in zip(
            "\\~^<>|ßæÆœŒøØłŁı…–—‘’“”",  # noqa: RUF001
            "textbackslash textasciitilde textasciicircum textless textgreater textbar ss ae AE oe "  # noqa: SIM905
            "OE o O l L i ldots textendash textemdash textquoteleft textquoteright "
            "textquotedblleft textquotedblright".split(),
            strict=True,
        )
    },
    "$": r"$\$$",  # In text, it would need a font that small installations lack.
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "\t": " ",
}
_ACCENTS: Final = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LIGATURE: Final = re.compile(r"(?<=([-',]))(?=\1)")


def latex(table: Table) -> str:
    """Formats a table as a `tabular`. Its title and notes are comments, to help with a caption."""
    alignment = "".join("r" if column.aligns_right else "l" for column in table.columns)
    rows = [[_cell(column, column.cell(row)) for column in table.columns] for row in table.rows]
    header = [_escaped(column.header) for column in table.columns]
    comments = [" ".join(printable(text).splitlines()) for text in (table.title, *table.notes)]
    return "\n".join(
        [
            *(f"% {comment}" for comment in comments if comment),
            rf"{{{_RULES}%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            rf"{' & '.join(header)} \\",
            r"\midrule",
            *(rf"{' & '.join(cells)} \\" for cells in rows),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
    )


def _cell(column: Column, text: str) -> str:
    escaped = _escaped(text)
    if column.aligns_right:
        escaped = re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)
    # After a rule of booktabs, a parenthesis would be read as its option.
    return f"{{}}{escaped}" if escaped.startswith("(") else escaped


def _escaped(text: str) -> str:
    characters = unicodedata.normalize("NFC", printable(text))
    return _LIGATURE.sub("{}", "".join(map(_character, characters)))


def _character(character: str) -> str:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return rf"\{_ACCENTS[accent]}{{{letter}}}"
    number = f"{{[}}U+{ord(character):04X}{{]}}"
    if not character.isprintable():
        return number
    # XeTeX and LuaTeX take any character. pdfTeX would stop, so it shows the character's number.
    return rf"\ifdefined\Umathchar {character}\else{number}\fi{{}}"
