"""Changes to some code, token by token, that keep every line where it is."""

from collections import defaultdict

from grader.languages.octave.tokens import Token


class Rewrite:
    """Collects changes to these tokens of `text`, and gives the code that results."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens = text, tokens
        self.instead: dict[Token, str] = {}
        self._fixed: dict[Token, str] = {}
        self._before: dict[Token, str] = defaultdict(str)
        self._after: dict[Token, str] = defaultdict(str)

    def wrap(self, first: Token, last: Token, before: str, after: str) -> None:
        """Put text around some tokens, inside whatever has been put there already."""
        self._before[first] += before
        self._after[last] = after + self._after[last]

    def replace(self, tokens: list[Token], new: str) -> None:
        """Put `new` in the place of these tokens. Any `...` between them stays."""
        self.instead |= dict.fromkeys(tokens, " ")
        self.instead[tokens[0]] = new

    def fix(self, tokens: list[Token], new: str) -> None:
        """Replace these tokens, and let no later change touch them."""
        for token in tokens:
            self._fixed[token] = ""
        self._fixed[tokens[0]] = self._before[tokens[0]] + new
        self._fixed[tokens[-1]] += self._after[tokens[-1]]

    def code(self) -> str:
        position, parts = self.tokens[0].start, []
        for token in self.tokens:
            parts.append(self.text[position : token.start])
            if token in self._fixed:
                parts.append(self._fixed[token])
            else:
                parts += [self._before.get(token, ""), self.instead.get(token, token.text)]
                parts.append(self._after.get(token, ""))
            position = token.end
        return "".join(parts)
