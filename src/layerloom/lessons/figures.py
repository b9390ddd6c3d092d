"""How the lessons write a number."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def figure(number: float, digits: int = 3) -> str:
    """A few significant digits, with a real minus sign and real powers of ten."""
    if 10**digits - 1 < abs(number) < 1e6:
        return f"{number:,.0f}".replace("-", "−")
    text, _, power = f"{number + 0.0:.{digits}g}".partition("e")  # Adding 0 turns −0 into 0.
    return text.replace("-", "−") + (f"·10{str(int(power)).translate(_RAISED)}" if power else "")
