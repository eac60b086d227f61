from rulegen import Engine
from rulegen.language import loads

THYROID_TEXT = """format 1
input tsh: number, unit "mU/L", range 0 to 600
input tt4: number
input t4u: number
input `on thyroxine`: one of {no, yes}
input source: one of {"GP clinic", ward}
output diagnosis: one of {negative, compensated, primary}
output refer: one of {no, yes}
let fti = tt4 / t4u
rule r1: if tsh <= 6 then diagnosis = negative
rule r2: if fti <= 64 and source in {"GP clinic"} then diagnosis = primary
rule r3: if `on thyroxine` = yes then diagnosis = negative
otherwise diagnosis = compensated
rule r4: if diagnosis != negative then refer = yes
otherwise refer = no
"""
THYROID = Engine(loads(THYROID_TEXT))
ILL = {"tsh": 30, "tt4": 40, "t4u": 1, "source": "GP clinic", "on thyroxine": "no"}


def engine_for(text):
    return Engine(loads(f"format 1\n{text}"))
