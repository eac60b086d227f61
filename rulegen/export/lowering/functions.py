"""Arithmetic and the language's functions, in plain binary steps: what `engine.arithmetic` and `engine.functions` do.

Each function takes any arguments, missing ones too, without an error in any consumer. So a format that has no functions
may work out every call first, whether or not its branch is taken.
"""

import datetime

from rulegen.engine.arithmetic import DIGITS, ERROR, ERROR_BY_WHOLE, MOST_PLACES, SHORT
from rulegen.export.lowering.steps import MISSING, ONE, ZERO, Fixed, Ref, Step, Term, WhenThen, all_of, any_of, call

FINEST = 10.0 ** (DIGITS - 1 - MOST_PLACES)  # the least number whose 15 digits an exact power of ten can make whole
ALL_WHOLE = 2.0**51  # from here on, `whole` is not to be trusted
NO_ERROR = 1e-20  # less than the gap between any two floats, and yet a divisor
GREATEST_LN = 709.78
LEAST_LN = -745.0
LOG10_E = 0.4343  # only the nearest power of ten is asked of it
ENDLESS = 1e300  # stands for an infinite bound, since FEEL and SQL Server have no infinity
FAR = 1e299

FUNCTIONS: dict[str, Step] = {}  # each after those that it calls
GIVE_WHOLE_NUMBERS = ("round_down", "round_half", "completed_years")

a, b, x, low, high = map(Ref, ("a", "b", "x", "low", "high"))
result, size, scale, error = map(Ref, ("result", "size", "scale", "error"))


def define(name: str, parameters: list[Ref], *branches: WhenThen, otherwise: Term = MISSING) -> None:
    FUNCTIONS[name] = Step(name, "number", branches, otherwise, parameters=tuple(each.name for each in parameters))


def equal(left: Term, right: Term) -> Term:
    return call("=", left, right)


def whole(number: Term) -> Term:
    return call("whole", number)


def is_whole(number: Term) -> Term:
    return any_of([abs(number) >= ALL_WHOLE, equal(whole(number), number)])


def floor(number: Term) -> Term:
    return call("round_down", number)


def snapped(number: Term, by: Term) -> Term:
    return call("snap", number, abs(number), by)


# Moving a binary result to the decimal that it was meant to be. Logarithms are a little off, so an estimate is checked.
estimate = call("^", Fixed(10.0), Fixed(DIGITS - 1.0) - whole(call("ln", size) * LOG10_E))
define(
    "scale_for",
    [size],
    (size < FINEST, Fixed(10.0**MOST_PLACES)),
    (size >= 10.0**DIGITS, MISSING),
    (size * estimate < 10.0 ** (DIGITS - 1), estimate * 10),
    otherwise=estimate,
)
digits = whole(result * scale)
is_near = abs(digits / scale - result) / error <= size
is_short = all_of(
    [size >= FINEST, call("!=", error, Fixed(ERROR_BY_WHOLE)), equal(digits, whole(digits / SHORT) * SHORT)]
)
define(
    "snap_at",
    [result, size, error, scale],
    (any_of([is_near, is_short]), digits / scale),
    otherwise=call("finite", result),
)
define("snap", [result, size, error], otherwise=call("snap_at", result, size, error, call("scale_for", size)))

# The operators. One that changes nothing has no size, so its operand keeps all its digits.
for name, size_name, total in ("add", "size_of_sum", a + b), ("subtract", "size_of_difference", a - b):
    define(
        size_name,
        [a, b],
        (any_of([equal(a, ZERO), equal(b, ZERO)]), MISSING),
        (any_of([abs(total) >= abs(a), abs(total) >= abs(b)]), abs(total)),
        (abs(a) < abs(b), abs(a)),
        otherwise=abs(b),
    )
    define(name, [a, b], otherwise=call("snap", total, call(size_name, a, b), Fixed(ERROR)))
define("size_of_product", [a, b], (any_of([equal(a, ONE), equal(b, ONE)]), MISSING), otherwise=abs(a * b))
define("multiply", [a, b], otherwise=call("snap", a * b, call("size_of_product", a, b), Fixed(ERROR)))
quotient = a / call("nonzero", b)
define("size_of_quotient", [a, b], (equal(b, ONE), MISSING), otherwise=abs(quotient))
define("error_by", [b], (is_whole(b), Fixed(ERROR_BY_WHOLE)), otherwise=Fixed(ERROR))
define("divide", [a, b], otherwise=call("snap", quotient, call("size_of_quotient", a, b), call("error_by", b)))
ln_of_power = b * call("ln", abs(a))
define(
    "binary_power",
    [a, b],
    (all_of([equal(a, ZERO), equal(b, ZERO)]), ONE),
    (all_of([equal(a, ZERO), b > 0]), ZERO),
    (any_of([equal(a, ZERO), all_of([a < 0, abs(b) < ALL_WHOLE, call("!=", whole(b), b)])]), MISSING),
    (ln_of_power < LEAST_LN, ZERO),
    (ln_of_power <= GREATEST_LN, call("^", a, b)),
)
# A power magnifies the error in its base, so for a whole exponent a short base is made whole first.
define(
    "scale_of_base",
    [a, b],
    (any_of([is_whole(a), abs(b) < 2, call("!=", whole(b), b)]), ONE),
    *(
        (all_of([abs(b) <= MOST_PLACES // places, equal(whole(a * 10**places) / 10**places, a)]), Fixed(10.0**places))
        for places in range(1, DIGITS // 2 + 1)
    ),
    otherwise=ONE,
)
above = call("binary_power", whole(a * scale), abs(b))
below = call("binary_power", scale, abs(b))
define(
    "scaled_power",
    [a, b, scale],
    (equal(scale, ONE), call("binary_power", a, b)),
    (b > 0, above / below),
    otherwise=below / call("nonzero", above),
)
define("raise_to", [a, b], otherwise=snapped(call("scaled_power", a, b, call("scale_of_base", a, b)), Fixed(ERROR)))

# The language's functions.
define("least", [a, b], (a <= b, a), (a > b, b))
define("greatest", [a, b], (a >= b, a), (a < b, b))
define(
    "clip",
    [x, low, high],
    (all_of([x < low, low <= high]), low),
    (all_of([x > high, low <= high]), high),
    (low <= high, x),
)
define("round_down", [x], (abs(x) >= ALL_WHOLE, x), (whole(x) > x, whole(x) - 1), otherwise=whole(x))
is_tie = equal(abs(whole(x) - x), Fixed(0.5))
define(
    "round_half",
    [x],
    (abs(x) >= ALL_WHOLE, x),
    (all_of([is_tie, x > 0]), x + 0.5),
    (is_tie, x - 0.5),
    otherwise=whole(x),
)
define("binary_sqrt", [x], (x >= 0, call("sqrt", x)))
define("binary_ln", [x], (x > 0, call("ln", x)))
define("binary_exp", [x], (x < LEAST_LN, ZERO), (x <= GREATEST_LN, call("exp", x)))
odds = call("binary_exp", -abs(x))
define("binary_logistic", [x], (x >= 0, ONE / (odds + 1)), otherwise=odds / (odds + 1))
for name in ("sqrt", "ln", "exp", "logistic"):
    define(f"tidy_{name}", [x], otherwise=snapped(call(f"binary_{name}", x), Fixed(NO_ERROR)))

# A day as its year times 1000, plus its place in the year. Years start in March, so a leap day moves no other.
FROM_MARCH = 305  # days, from 1 March of the year 0 to the day before the first
DAYS_IN_400_YEARS = 146_097
DAYS_IN_4_YEARS = 1_461
define("since_march", [x], (all_of([x >= 1, x <= datetime.date.max.toordinal()]), x + FROM_MARCH))
century = floor((x * 4 + 3) / DAYS_IN_400_YEARS)
define("with_every_leap_day", [x], otherwise=x + century - floor(century / 4))
year = floor((x * 4 + 3) / DAYS_IN_4_YEARS)
define("year_and_day", [x], otherwise=year * 1000 + x - floor(year * DAYS_IN_4_YEARS / 4))
define("calendar", [x], otherwise=call("year_and_day", call("with_every_leap_day", call("since_march", x))))
define("thousands", [x], (x < 0, -floor(abs(x) / 1000)), otherwise=floor(abs(x) / 1000))
define("completed_years", [a, b], otherwise=call("thousands", call("calendar", b) - call("calendar", a)))

# The operators on ends of bounds that may be ENDLESS. Each gives what its result tends to.
define("near", [x], (abs(x) < FAR, x))
near_a = call("near", a)
near_b = call("near", b)
is_far_a = abs(a) >= FAR
is_far_b = abs(b) >= FAR
is_positive = any_of([all_of([a > 0, b > 0]), all_of([a < 0, b < 0])])
is_negative = any_of([all_of([a > 0, b < 0]), all_of([a < 0, b > 0])])
lacks_one = any_of([call("missing", a), call("missing", b)])
define("far_add", [a, b], (lacks_one, MISSING), (is_far_a, a), (is_far_b, b), otherwise=call("add", near_a, near_b))
define(
    "far_multiply",
    [a, b],
    (lacks_one, MISSING),
    (all_of([abs(a) < FAR, abs(b) < FAR]), call("multiply", near_a, near_b)),
    (is_positive, Fixed(ENDLESS)),
    (is_negative, Fixed(-ENDLESS)),
    otherwise=ZERO,
)
define(
    "far_divide",
    [a, b],
    (lacks_one, MISSING),
    (is_far_b, ZERO),
    (all_of([is_far_a, is_positive]), Fixed(ENDLESS)),
    (all_of([is_far_a, is_negative]), Fixed(-ENDLESS)),
    otherwise=call("divide", near_a, b),
)
define("sign_of_power", [a, b], (a >= 0, ONE), otherwise=call("binary_power", Fixed(-1.0), near_b))
grows = any_of([all_of([abs(a) > 1, b > 0]), all_of([abs(a) < 1, b < 0])])
define(
    "far_raise_to",
    [a, b],
    (lacks_one, MISSING),
    (all_of([abs(a) < FAR, abs(b) < FAR]), call("raise_to", near_a, near_b)),
    (any_of([equal(a, ONE), equal(b, ZERO)]), ONE),
    (grows, call("sign_of_power", a, b) * ENDLESS),
    otherwise=call("sign_of_power", a, b) * 0,
)
