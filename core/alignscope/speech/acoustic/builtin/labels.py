"""What the columns of the two heads stand for."""

from string import ascii_uppercase

LETTERS = ("<pad>", "|", "'", *ascii_uppercase)
BLANK, DELIMITER = 0, 1

VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
PHONES = (*VOWELS, *CONSONANTS)

STATES_PER_PHONE = 3  # its beginning, middle and end
PAUSE = 0  # silence, breath and background noise
N_STATES = 1 + STATES_PER_PHONE * len(PHONES)
CHANGE = N_STATES  # the last column of the phone scores is no state: it says how fast the spectrum changes
FIRST_STATE = {phone: 1 + STATES_PER_PHONE * index for index, phone in enumerate(PHONES)}
NATS_PER_UNIT = 0.125  # a state's score is kept as a cost in these units, so that it fits in a byte


def unstressed(phone: str) -> str:
    return phone.rstrip("012")
