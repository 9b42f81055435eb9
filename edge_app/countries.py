"""Countries, and the unit of speed in each."""

from __future__ import annotations

from edge_app.errors import SignTrackError
from edge_app.messages import Unit

_ISO_3166 = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV
    BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES
    ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE
    IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY
    MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU
    NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM
    SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE
    VG VI VN VU WF WS YE YT ZA ZM ZW
"""
_MILES = "AG AI AS BS BZ DM FK FM GB GD GG GS GU IM IO JE KN KY LC MH MP MS PR PW SH TC UM US VC VG VI"
_BOTH_UNITS_IN_USE = "LR MM WS"
_SPEED_LIMIT_IN_KMH = """
    AE AU BB BD BH BN BT BW CK CY FJ GH GM GY HK ID IE IN JM JP KE KI KR KW LK LS MT MU MV MW MY NA NF NG NP NR NU NZ
    OM PG PH PK QA RW SA SB SC SG SL SS SZ TH TO TT TV TW TZ UG VU ZA ZM ZW
"""
"""Metric countries that put English on signs. Elsewhere, SPEED LIMIT is the American sign."""


def country_code(text: str) -> str:
    code = text.strip().upper()
    if code not in _ISO_3166.split():
        hint = "; the United Kingdom is GB" if code == "UK" else ", such as DE, GB or US"
        raise SignTrackError(f"region {text!r} is not an ISO 3166-1 alpha-2 code{hint}")
    return code


def speed_unit(country: str | None) -> Unit | None:
    if country is None or country in _BOTH_UNITS_IN_USE.split():
        return None
    return "mph" if country in _MILES.split() else "km/h"


def legend_unit(usual: Unit, country: str | None) -> Unit | None:
    """What a legend means here, given what it means at home: mph for SPEED LIMIT, km/h for MAXIMUM."""
    is_abroad = country is None or (
        usual == "mph" and speed_unit(country) and country not in _SPEED_LIMIT_IN_KMH.split()
    )
    return usual if is_abroad else speed_unit(country)
