"""The templates, and the helpers that they may call."""

from functools import cache

from jinja2 import Environment

from rulegen.advice.events import event_text, is_plain
from rulegen.language import parse_conditions
from rulegen.model import Constant, Name, Steps, kind_of
from rulegen.model.seals import is_approved, logic_seal
from rulegen.model.text import plural
from rulegen.report import card, diff, evaluation, rule_words, wording
from rulegen.report.bands import number_words
from rulegen.report.html import as_html, templates_of
from rulegen.review.editing import bands, controls, edits
from rulegen.review.keys import band_key, block_key, condition_key, key
from rulegen.review.page.rule_cards import rightness

VALUES_OFFERED = 200
CONTROLS = {"date": "date", "time": "datetime-local"}  # the type of the field for a kind of value, if not text


def render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    templates = templates_of(__package__)
    helpers = (
        *(key, condition_key, rightness, is_approved, logic_seal, parse_conditions, Name, kind_of, zip),
        *(
            edits.dropped,
            bands.is_alone,
            band_key,
            number_words,
            block_key,
            rule_words.comparison_words,
            event_text,
            as_html,
            diff.change_text,
            diff.changed_figures,
            diff.figure_text,
            diff.flips_table,
            evaluation.counting_notes,
            evaluation.source_text,
            is_plain,
        ),
    )
    templates.globals |= {helper.__name__: helper for helper in helpers}
    templates.globals |= {
        "wording": wording,
        "COMPARATORS": controls.COMPARATORS,
        "COMPARISONS": rule_words.COMPARISONS,
        "CONTROLS": CONTROLS,
        "MOST_STEPS_AS_BANDS": card.MOST_STEPS_AS_BANDS,
        "VALUES_OFFERED": VALUES_OFFERED,
    }
    templates.filters |= {
        "amount": wording.amount,
        "at": "{:.2%}".format,
        "count": "{:,}".format,
        "percent": wording.percent,
        "plural": plural,
        "sentence": rule_words.sentence,
        "signed": rule_words.signed,
        "unit": rule_words.with_unit,
        "value": rule_words.value_words,
    }
    templates.tests["constant"] = lambda node: isinstance(node, Constant)
    templates.tests["steps"] = lambda node: isinstance(node, Steps)
    return templates
