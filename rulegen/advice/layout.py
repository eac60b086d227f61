"""The words that mark a row of a sheet as something other than a case. The cells around it must agree."""

import re

# Under the header, and only above numbers.
UNIT = re.compile(
    r"\[[^\[\]]{1,20}\]|\(\D[^()]{0,19}\)|(?!#?n/?a$)[\w^*µ]{0,8}/[^\W\d][\w/.^]{0,9}|[%$€£]|°[CF]?"
    r"|[kmµc]?g|[kcm]m|[mdµ]l|mmhg|kpa|bpm|years?|yrs?|months?|weeks?|days?|hours?|min|sec",
    re.IGNORECASE,
)
# At the foot, and only where one such row holds the sum or the mean that it claims to.
SUMMARY = re.compile(
    r"(?:(?P<sum>(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma))"
    r"|(?P<mean>mean|average|mittelwert|moyenne)|median|sd|std\.? ?dev|min(imum)?|max(imum)?|count|n):?",
    re.IGNORECASE,
)
