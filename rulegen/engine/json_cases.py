"""Cases that arrive as JSON."""

import json
from typing import Any

from rulegen.errors import DataError
from rulegen.values.reading import without_repeated_keys


def parse_json(data: bytes) -> Any:
    try:
        return _DECODER.decode(data.decode(json.detect_encoding(data), "surrogatepass"))
    except DataError:
        raise
    except (ValueError, RecursionError) as error:
        raise DataError(f'this is not JSON ({error}). Write a case as {{"NAME": VALUE, …}}.') from error


def as_case(parsed: object) -> dict[str, object]:
    if not isinstance(parsed, dict):
        raise DataError('a case must be a JSON object. Write it as {"NAME": VALUE, …}.')
    return parsed


# Made once, as `json.loads` would make one for each case.
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeated_keys)
