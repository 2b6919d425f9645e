"""Telling words that were written for a reader from ordinary code."""

import ast
import re
from collections.abc import Collection, Iterator

from ensemble_lab._grader.runner.definitions import statements_of
from ensemble_lab._grader.runner.wording import squeezed

#: Beside other code, a comment or a string of this many words is more than a label.
_SENTENCE = 7
#: The same, straight below the cell that was meant for a written answer.
_PHRASE = 2
#: Inside a function, comments explain the code unless they are this long.
_PARAGRAPH = 40
# Chinese and Japanese have no spaces, so two of their characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]+")
_NAMES_AN_ANSWER = re.compile(r"answer|question|written|\bq_?\d", re.IGNORECASE)
_NAMES_A_QUESTION = re.compile(r"written (question|answer)|\b(question |q)\d", re.IGNORECASE)
_NAMES_A_DOCUMENT = re.compile(r"https?://|\.(png|jpe?g|gif|heic|svg|pdf|docx?)\b", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_DEFINITION = re.compile(r"(def|class|import|from) |[@)\s]")


def has_prose(code: str, given: Collection[str] = (), is_below_an_answer: bool = False) -> bool:
    """Whether code holds words that could be a written answer. The `given` lines are not new."""
    lines = code.splitlines()
    new = {n for n, line in enumerate(lines, 1) if line.strip() and squeezed(line) not in given}
    statements = statements_of(code)
    if statements is None:  # Either it is no code at all, or a function has a syntax error.
        has_function = any(line.startswith("def ") for line in lines)
        return any(not (has_function and _DEFINITION.match(lines[n - 1])) for n in new)
    passages = [*_comments(lines, new), *_strings(statements, new)]
    if all(map(_is_text, statements)):
        return any(_WORD.search(text) for _, text in passages)
    least = _PHRASE if is_below_an_answer else _SENTENCE
    for line, text in passages:
        n_words = len(_WORD.findall(text))
        if any(_defines(node) and line in _lines(node) for node in statements):
            if n_words >= _PARAGRAPH or _NAMES_A_QUESTION.search(text):
                return True
        elif (
            n_words >= least
            or _NAMES_A_DOCUMENT.search(text)
            or _NAMES_AN_ANSWER.search(lines[line - 1])
        ):
            return True
    return False


def _comments(lines: list[str], new: set[int]) -> Iterator[tuple[int, str]]:
    """Each run of comment lines, with its first line's number. Code in a comment is left out."""
    start = 0
    run: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        comment = _COMMENT.search(line) if number in new else None
        if comment and not _is_code(comment[1].strip()):
            start = start if run else number
            run.append(comment[1])
        elif run:
            yield start, " ".join(run)
            run = []


def _is_code(text: str) -> bool:
    """Whether a comment is a call, an assignment or an import that has been switched off."""
    if _NAMES_AN_ANSWER.search(text) or not re.search(r"\w\(|=|^(import|from) ", text):
        return False
    return bool(statements_of(text) or statements_of(f"{text} pass"))


def _strings(statements: tuple[ast.stmt, ...], new: set[int]) -> Iterator[tuple[int, str]]:
    """The text in each statement's strings, and each word that stands alone as a statement."""
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.stmt | ast.expr) and new.isdisjoint(_lines(node)):
                continue
            match node:
                case ast.Constant(value=str(text)):
                    yield node.lineno, text
                case ast.JoinedStr(values=parts):
                    texts = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
                    yield node.lineno, " ".join(texts)
                case ast.Expr(value=ast.Name(id=word)) if len(word) > 3:
                    yield node.lineno, word


def _is_text(statement: ast.stmt) -> bool:
    """Whether a statement does no more than hold some text. A magic does nothing at all."""
    match statement:
        case ast.Expr(value=ast.Constant() | ast.Name()) | ast.Pass():
            return True
        case ast.Assign(value=ast.Constant(value=str(text))):
            return " " in text.strip()
    return False


def _defines(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef | ast.ClassDef)


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
