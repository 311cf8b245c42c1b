"""Where Matlab's strings, in double quotes, are more than the rows of characters of Octave."""

from grader.languages.octave.arguments import declarations_in
from grader.languages.octave.expressions import Node
from grader.languages.octave.source import Piece

# A string is one thing to these, where Octave would count or take its characters.
COUNTING = {"numel", "length", "size", "isscalar", "isempty", "ischar", "class", "isa"}
COUNTING |= {"double", "repmat"}


class Strings:
    """Follows the strings in one piece of code. A file that only Octave can run has none."""

    def __init__(self, piece: Piece) -> None:
        self._piece = piece
        self._are_meant = not piece.file.is_octaves
        self._variables = {
            each.name
            for each in declarations_in(piece.tokens)
            if each.type == "string" and not each.option
        }
        for node in piece.nodes:
            if node.kind == "assignment" and node.parts[0].name and self._is_string(node.parts[1]):
                self._variables.add(node.parts[0].name)

    def _is_string(self, node: Node) -> bool:
        pending = [node] if self._are_meant else []
        while pending:
            node = pending.pop()
            if node.kind == "group" or node.operator == "+":
                pending += node.parts
            elif (
                node.token.text[0] == '"' or node.callee == "string" or node.name in self._variables
            ):
                return True
        return False

    def meet_in(self, operation: Node) -> bool:
        """Whether an operand may be a string. The other side of `== 'word'` may be one too."""
        if any(map(self._is_string, operation.parts)):
            return True
        # A single letter is more likely compared with each character of some text.
        has_word = any(
            part.kind == "string" and part.end - part.start > 3 for part in operation.parts
        )
        return self._are_meant and has_word and operation.operator != "+"

    def first_unclear(self) -> Node | None:
        """A use of a string that may give another value here than it did for the student."""
        for node in self._piece.nodes:
            if node.callee in COUNTING or node.token.text == "[":
                subjects = node.parts[1:2] if node.callee else node.parts
                is_unclear = any(map(self._is_string, subjects))
            elif node.kind == "call":
                is_unclear = node.parts[0].name in self._variables
            elif node.operator in ("==", "~="):
                # In Octave, `word == "a"` compares each character.
                letters = [part for part in node.parts if len(part.token.text) == len('"a"')]
                is_unclear = any(
                    part.kind == "string" and self._is_string(part) for part in letters
                )
            else:
                continue
            if is_unclear:
                return node
        return None
