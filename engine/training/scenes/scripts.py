"""Nonsense in many scripts. Real words would teach the network to guess letters from their neighbours."""

import string
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Script:
    share: float
    """The script is drawn this often, relative to the others."""
    letters: str
    probe: str
    """A font writes the script if it has all of these."""
    sizes: tuple[float, float, float] = (8.5, 22, 12.5)
    """These are the least, the greatest and the commonest size of body text in pixels."""

    def word(self, rng: Random) -> str:
        letters = "".join(rng.choices(self.letters, k=rng.randint(1, 9)))
        if self is not LATIN:
            return letters
        kind = rng.choices(["plain", "title", "upper", "number", "code", "accented"], [54, 15, 6, 10, 13, 2])[0]
        match kind:
            case "title":
                return letters.title()
            case "upper":
                return letters.upper()
            case "number":
                return "".join(rng.choices(string.digits * 2 + ".,:-/%", k=len(letters)))
            case "code":
                return letters + "".join(rng.choices(string.punctuation + "()._,=", k=rng.randint(1, 2)))
            case "accented":
                return letters + rng.choice("áàâäãåçéèêëíïñóôöøúüßłčšžğ“”’–•©→")
        return letters + rng.choice(["", "", "", "", "", "", ",", "."])


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


LATIN = Script(76, string.ascii_lowercase + "eeeeeeetttttaaaaooooiiiinnnnsssrrrhhlllddccumpf", "agQ7{")
ICONS = Script(0, _span(0xF000, 0xF2E0), "\uf002\uf013\uf0c9")
_DENSE = (11, 24, 14)
SCRIPTS = (
    LATIN,
    Script(4, _span(0x430, 0x44F) * 5 + _span(0x410, 0x42F), "жЯ"),  # Cyrillic
    Script(1, _span(0x3B1, 0x3C9) * 5 + _span(0x391, 0x3A1), "ξΘς"),  # Greek
    Script(7, _span(0x4E00, 0x9FA0), "国語一", _DENSE),  # Han
    Script(3, _span(0x3041, 0x3093) + _span(0x30A1, 0x30F6), "あヲ", _DENSE),  # kana
    Script(2.5, _span(0xAC00, 0xD7A3), "한글", _DENSE),  # Hangul
    Script(2, _span(0xFE8D, 0xFEF4), "\ufe92\ufee4", _DENSE),  # Arabic, in its joining forms
    Script(1, _span(0x5D0, 0x5EA), "אש"),  # Hebrew
    Script(1.2, _span(0x905, 0x939) + _span(0x93E, 0x948), "कि", _DENSE),  # Devanagari
    Script(0.4, _span(0x995, 0x9A8) + _span(0x9BE, 0x9C2), "কি", _DENSE),  # Bengali
    Script(1, _span(0xE01, 0xE39), "กฮ", _DENSE),  # Thai
    Script(1, _span(0x2500, 0x25FF) + _span(0x2190, 0x21FF), "┼▓◆⇒"),  # what terminals draw with
)
