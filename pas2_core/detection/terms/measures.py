"""Units of measure, converted by Pint."""

import re
import threading
from functools import cache, lru_cache
from typing import Any

from .languages import word_set

# Pint knows thousands of symbols, "a", "at" and "as" among them. These are the ones people write.
_SYMBOLS = word_set(
    "nm mm cm m km ft yd mi mg g kg t lb lbs oz ml mL l L gal ms s sec min h hr hrs ha mph kph "
    "Hz kHz MHz GHz W kW MW GW hp kWh J kJ cal kcal Pa kPa hPa bar atm psi K kB MB GB TB AU day ton"
)
_SPELLED = {
    "kmh": "km/h",
    **dict.fromkeys(("mcg", "µg", "μg", "ug"), "microgram"),
    **dict.fromkeys(("mins", "Minuten", "minutos"), "minute"),
    **dict.fromkeys(("Stunden", "heures", "horas", "小时", "時間"), "hour"),
    **dict.fromkeys(("Tage", "Tagen", "jours", "días", "dias", "giorni", "天"), "day"),
    **dict.fromkeys(("Monate", "Monaten", "mois", "meses", "mesi", "个月"), "month"),
    **dict.fromkeys(("Jahre", "Jahren", "ans", "años", "anos", "anni"), "year"),
    **dict.fromkeys(("kilo", "kilos"), "kg"),
    **dict.fromkeys(("V", "volt", "volts"), "V"),
    **dict.fromkeys(("amp", "amps", "amperes"), "A"),
    **{f"{size}bps": f"{size}bit/s" for size in "kMG"},
    **{f"{size}b": f"{size}bit" for size in "MG"},
    **{name: name for name in ("IU", "mA", "mAh", "Wh", "mmHg")},
    "KB": "kB",
    "tsp": "teaspoon",
    "tbsp": "tablespoon",
    "sq": "square",
    "mètres": "m",
    "metros": "m",
    "metri": "m",
    "kilomètres": "km",
    "kilómetros": "km",
    "公里": "km",
    "千米": "km",
    "米": "m",
    "メートル": "m",
    "英尺": "ft",
    "公斤": "kg",
}
#: Pint knows none of these, so no two of them convert.
CURRENCIES = {
    **dict.fromkeys(("$", "dollar", "USD"), "USD"),
    **dict.fromkeys(("A$", "AU$"), "AUD"),
    **dict.fromkeys(("C$", "CA$"), "CAD"),
    **dict.fromkeys(("R$", "BRL"), "BRL"),
    **dict.fromkeys(("€", "euro", "Euro", "евро", "EUR"), "EUR"),
    **dict.fromkeys(("£", "pounds sterling", "GBP"), "GBP"),
    **dict.fromkeys(("¥", "yen", "JPY", "円"), "JPY"),
    **dict.fromkeys(("₹", "rupee", "INR"), "INR"),
    **dict.fromkeys(("yuan", "CNY", "RMB"), "CNY"),
    **{code: code for code in ("CHF", "CAD", "AUD", "Kč", "zł", "₽", "₩")},
}
#: The unit of a sum in cents, which may be of any currency.
MONEY = "money"
_CURRENCY_CODES = frozenset((*CURRENCIES.values(), MONEY))
#: Those that may come before the number.
CURRENCY_SIGNS = [sign for sign in CURRENCIES if not sign.islower()]
_CURRENCY = "|".join(map(re.escape, CURRENCIES))
_WORD = r"[^\W\d_]{1,14}+"
_UNIT = re.compile(
    rf"""[ \xa0\u202f-]?(?:
        (?:°\ ?|º|degrees?\ )?(?P<scale>Celsius|celsius|Fahrenheit|fahrenheit|(?<=[°º ])[CF]\b|℃|℉)
      | (?<=\d\d)(?P<letter>[CF])\b | (?P<degree>°|degrees?\b)
      | (?P<ampere>(?<=\ )A(?=[.,;)]|\Z)) | (?P<cent>(?:cents?|fen|pence)\b|¢)
      | (?P<percent>[%％]|per\ ?cent(?:age)?\b|pct\b|Prozent\b)
      | (?P<currency>{_CURRENCY})s?(?![a-z\d])
      | (?:business|working|calendar)\ (?P<days>days?)\b
      | (?P<east>公里|千米|米|メートル|英尺|公斤|小时|時間|天|个月)
      | (?:(?P<before>square|sq|cubic|nautical|light|metric)\.?[ -])?
        (?P<name>{_WORD})(?P<power>[23]\b)?
        (?:(?:/|\ per\ |\ an\ )(?P<per>seconds?|s|hours?|hr?)\b)?
    )""",
    re.VERBOSE,
)
_NAMES = re.compile(
    r"(?:nano|micro|milli|centi|kilo|mega|giga|tera)?"
    r"(?:met(?:er|re)|gram|lit(?:er|re)|second|watt|joule|hertz|byte|calorie|pascal)s?"
    r"|(?:mile|yard|inch|inche|foot|feet|pound|ounce|tonne|ton|gallon|pint|acre|hectare|knot|kelvin"
    r"|minute|hour|day|week|month|year|decade|centurie|century|horsepower|teaspoon|tablespoon|cup)s?"
)
_MAY_BE_THE_SAME = ({"pound", "GBP"}, {"degree", "degC"}, {"degree", "degF"}, {"JPY", "CNY"})
_converting = threading.Lock()  # The registry fills its caches as it is used.


def unit_at(text: str, position: int) -> tuple[str, int] | None:
    """The unit that starts at `position`, as Pint writes it, and where it ends."""
    if not (match := _UNIT.match(text, position)):
        return None
    if scale := match["scale"] or match["letter"]:
        return ("degC" if scale[0] in "Cc℃" else "degF"), match.end()
    if match["degree"]:
        return "degree", match.end()
    if match["ampere"]:
        return "A", match.end()
    if match["cent"]:
        return "cent", match.end()
    if match["percent"]:
        return "percent", match.end()
    if currency := match["currency"]:
        return CURRENCIES[currency], match.end()
    written = match["east"] or match["days"] or match["name"]
    power = {"²": "2", "³": "3"}.get(written[-1], match["power"])
    written = written.rstrip("²³")
    name = _SPELLED.get(written, written)
    if (
        written not in _SPELLED
        and name not in _SYMBOLS
        and not _NAMES.fullmatch(name := name.lower())
    ):
        return None
    before = _SPELLED.get(match["before"], match["before"])
    if before in ("nautical", "light", "metric"):
        name = f"{before}_{name}"
    elif before or power:
        name = f"{name}**{power or (2 if before == 'square' else 3)}"
    return (f"{name}/{match['per']}" if match["per"] else name), match.end()


def is_money(unit: str | None) -> bool:
    return unit in _CURRENCY_CODES


@lru_cache(maxsize=4096)
def conversion(source: str, target: str) -> tuple[float, float] | None:
    """The factor and the offset from one unit to another, if they measure the same thing."""
    pair = {unit.removesuffix("s") if len(unit) > 3 else unit for unit in (source, target)}
    if len(pair) == 1 or pair in _MAY_BE_THE_SAME:
        return 1.0, 0.0
    if is_money(source) or is_money(target):
        # A bare dollar sign is used for several currencies.
        same = MONEY in pair or pair in ({"USD", "CAD"}, {"USD", "AUD"})
        return (1.0, 0.0) if same and is_money(source) and is_money(target) else None
    if "degree" in pair or "percent" in pair:
        return None
    import pint  # With its registry it takes half a second, and few checks need it.

    with _converting:
        try:
            zero, one = (_registry().Quantity(x, source).to(target).magnitude for x in (0.0, 1.0))
        except pint.PintError:
            return None
    return one - zero, zero


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
