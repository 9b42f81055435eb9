"""The characters of the shipped reader, in the order of its output columns after the CTC blank."""

import string

FOREIGN = "\ufffd"
"""Stands for any letter of a script that the reader lacks."""

ALPHABET = (
    string.digits
    + string.ascii_uppercase
    + string.ascii_lowercase
    + ".,:'-/&()!?$€£%+\"#@"
    + "ÀÁÂÄÅÆÇÈÉÊÍÑÓÖØÚÜČŁŠŽ"
    + "àáâãäåæçèéêëíîïñóôõöøùúûüýßąćčęěłńőřśšşżž"
    + " "
    + FOREIGN
)


def plain(text: str) -> str:
    """Its letters, as capitals, and its digits: what counts when two spellings are compared."""
    return "".join(filter(str.isalnum, text.upper()))
