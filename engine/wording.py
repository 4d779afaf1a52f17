"""Puts numbers into words for messages."""


def counted(number: int, noun: str) -> str:
    """Return words such as "1 image" or "1,200 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
