"""Lists for the terminal that hold other people's text."""

from collections.abc import Sequence


def one_line(text: str) -> str:
    """The text without control characters, by which it could steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_list(title: str, lines: Sequence[str], most: int | None = None) -> None:
    """A counted heading and its lines, if there are any."""
    if not lines:
        return
    print(f"\n{title} ({len(lines)}):")
    for line in lines[:most]:
        print(f"  {one_line(line)}")
    if most and len(lines) > most:
        print(f"  and {len(lines) - most} more")


def print_steps(title: str, steps: Sequence[Sequence[str]]) -> None:
    """Numbered steps, if there are any. Each is a sentence, and then any lines that it lists."""
    if steps:
        print(f"\n{title}:")
    for n, (sentence, *lines) in enumerate(steps, 1):
        print(f"  {n}. {one_line(sentence)}")
        for line in lines:
            print(f"       {one_line(line)}")
