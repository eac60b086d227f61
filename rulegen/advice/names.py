"""What the name of a column, or the label of a row, hints at. Each comment says what the cells must show as well."""

import re

_PERSON = (
    "patient(en)?|paciente|subj(ect)?|participant|proband|respondent|person|customer|client|user|member"
    "|employee|student|passenger|account"
)
_RECORD = (
    "row|line|case|fall|rec(ord)?|obs(ervation)?|sample|specimen|visit|encounter|admission|study|chart|file|hospital"
    "|nhs|serial|seq(uence)?|accession|order|invoice|ticket|ref(erence)?|registration|phone|stay|episode|hadm"
)
_TAG = "id|identifier|no|nr|num|number|nummer|code|key|ref|#"

WORD = re.compile(r"[^\W\d_]+|\d+|#")
BETWEEN_CAMEL_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words(name: str) -> str:
    """The name as lower-case words with a space between them, however it joins them."""
    return " ".join(WORD.findall(BETWEEN_CAMEL_WORDS.sub(" ", name).lower()))


class Hint:
    """A kind of name: `"patientId" in PERSON`. The pattern must match all of the name's `words`."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return self._pattern.fullmatch(words(name)) is not None


# Tip text or whole numbers towards an identifier, if there are many values. If the outcome follows them, it asks.
PERSON = Hint(
    rf"(.* )?(({_PERSON}|pat|pt) ?({_TAG}|name)|mrn|ssn|u?subjid|[gu]uid)"
    rf"|({_PERSON})|[pu]?id|(first|last|full|sur) ?name"
)
TAGGED = Hint(rf"(.* )?({_RECORD}) ?({_TAG})|(.* )?(id|identifier)|id .*")
RECORD = Hint(rf"{_RECORD}|no|nr|#|index|idx|name|unnamed.*|column 1")  # may be a measure, unless it hardly repeats
NAME_PART = Hint(r"(.* )?(first|last|sur) ?name")  # which people share, so it groups no rows

# Tips numbers that count up towards an input, and 07.5 towards a number.
MEASURE = Hint(
    r"(.* )?(age|year|month|week|day|hour|minute|second|time|timestamp|date|duration|dose|level|score|value|count|size"
    r"|rank|weight|height|length|distance|temp|temperature|pressure|rate|price|cost|amount|income|salary|balance"
    r"|population|area|volume|speed|quantity|measure|measurement|reading|marker|signal|input|bmi|glucose|cholesterol"
    r"|feature|mg|kg|ml|cm|mm)s?( .*)?"
)
# Raises a question, if its numbers count up and the outcome follows them.
VARIABLE = Hint(r"[abctv-z]( \d+)?|f \d+")

# Tips numbers towards dates, if all are days of this era as a spreadsheet counts them.
DATE = Hint(r"(?!.*to date)(.* )?(\w*(?<!up|di|li)date|\w*datum|fecha|dob|born|birthday)( .*)?")

# Tips numerals towards categories, if they are few or all shaped as 250.1 is. Spares numbered labels a question.
CODE = Hint(r"(.* )?(icd|dx|diag|cpt|drg)( .*)?|(.* )?(code|diagnosis|procedure|version)( \d+)?")

# Raises a caution where a score uses it.
PROTECTED = Hint(
    r"(.* )?(sex|gender|female|male|wom[ae]n|race|racial|ethnic\w*|black|n?white|nonwhite|afam|hispan\w*|latin[oax]"
    r"|asian|caucasian|religio\w*|nationality|citizen\w*|marital|married|disab\w*|pregnan\w*|caste"
    r"|geschlecht|sexe|sexo|sesso|g[eé]nero|raza|ethnie)( (?!(blood|cells?|count|matter|collar)\b)\w+)*"
)
# A date of birth stands for an age. Later cases have the same ones, so it is no calendar date.
BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geb(urt|oorte|oren)|naiss|nacim|nasc", re.IGNORECASE)
# Marks a row of units, under the header and only above numbers.
UNIT = re.compile(
    r"\[[^\[\]]{1,20}\]|\(\D[^()]{0,19}\)|(?!#?n/?a$)[\w^*µ]{0,8}/[^\W\d][\w/.^]{0,9}|[%$€£]|°[CF]?"
    r"|[kmµc]?g|[kcm]m|[mdµ]l|mmhg|kpa|bpm|years?|yrs?|months?|weeks?|days?|hours?|min|sec",
    re.IGNORECASE,
)
# Marks a row at the foot, and only where one such row holds the sum or the mean that it claims to.
SUMMARY = re.compile(
    r"(?:(?P<sum>(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma))"
    r"|(?P<mean>mean|average|mittelwert|moyenne)|median|sd|std\.? ?dev|min(imum)?|max(imum)?|count|n):?",
    re.IGNORECASE,
)
