"""What the name of a column says about its cells."""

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

# Each is matched against all of `words(name)`.
PERSON = re.compile(
    rf"(.* )?(({_PERSON}|pat|pt) ?({_TAG}|name)|mrn|ssn|u?subjid|[gu]uid)"
    rf"|({_PERSON})|[pu]?id|(first|last|full|sur) ?name"
)
TAGGED_RECORD = re.compile(rf"(.* )?({_RECORD}) ?({_TAG})")
RECORD = re.compile(
    rf"{TAGGED_RECORD.pattern}|(.* )?(id|identifier)|id .*|{_RECORD}|no|nr|#|index|idx|name|unnamed.*|column 1"
)
MEASURE = re.compile(
    r"(.* )?(age|year|month|week|day|hour|minute|second|time|timestamp|date|duration|dose|level|score|value|count|size"
    r"|rank|weight|height|length|distance|temp|temperature|pressure|rate|price|cost|amount|income|salary|balance"
    r"|population|area|volume|speed|quantity|measure|measurement|reading|marker|signal|input|bmi|glucose|cholesterol"
    r"|feature|mg|kg|ml|cm|mm)s?( .*)?"
)
DATE = re.compile(r"(?!.*to date)(.* )?(\w*(?<!up|di|li)date|\w*datum|fecha|dob|born|birthday)( .*)?")
TRAIT = re.compile(r"(.* )?(sex|gender|age|born|dob|birth ?(date|year)?)( .*)?")  # which a person's rows share
VARIABLE = re.compile(r"[abctv-z]( \d+)?|f \d+")  # as in a formula
CODE = re.compile(r"(.* )?(icd|dx|diag|cpt|drg)( .*)?|(.* )?(code|diagnosis|procedure|version)( \d+)?")
NAME_PARTS = ("first name", "last name", "firstname", "lastname", "surname")

WORD = re.compile(r"[^\W\d_]+|\d+|#")
BETWEEN_CAMEL_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words(name: str) -> str:
    """The name as lower-case words with a space between them, however it joins them."""
    return " ".join(WORD.findall(BETWEEN_CAMEL_WORDS.sub(" ", name).lower()))
