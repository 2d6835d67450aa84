"""Turns terminal output with escape sequences into plain text."""

import re

# ECMA-48: a control sequence (colour, cursor, erase), a control string (link, title), or a short escape (character
# set, saved cursor). A string must end on its line, so that a stray escape character hides no text.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()#%][0-~]|[78=>DEMc])")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)


def screen_text(output: bytes) -> str:
    """What a terminal of endless size shows after `output`, without blank lines and runs of spaces."""
    lines: dict[int, str] = {}
    row = column = 0
    for piece in re.split(r"(\r|\n|\x1b\[[\d;]{0,9}[A-HJK])", output.decode(errors="replace")):
        if not (move := re.fullmatch(r"\x1b\[(\d{0,4});?(\d{0,4})([A-HJK])", piece)):
            if piece in ("\r", "\n"):
                row, column = row + (piece == "\n"), 0
            elif text := "".join(filter(str.isprintable, without_escapes(piece))):
                line = lines.get(row, "")
                lines[row] = line[:column].ljust(column) + text + line[column + len(text) :]
                column += len(text)
        elif move[3] in "JK":
            lines[row] = lines.get(row, "")[: 0 if move[1] == "2" else column]
            if move[3] == "J":
                lines = {} if move[1] == "2" else {number: line for number, line in lines.items() if number <= row}
        else:
            count = int(move[1] or 1)
            row, column = {
                "A": (row - count, column),
                "B": (row + count, column),
                "C": (row, column + count),
                "D": (row, max(0, column - count)),
                "E": (row + count, 0),
                "F": (row - count, 0),
                "G": (row, max(0, count - 1)),
                "H": (count - 1, max(0, int(move[2] or 1) - 1)),
            }[move[3]]
    return "\n".join(filter(None, (" ".join(lines[number].split()) for number in sorted(lines))))
