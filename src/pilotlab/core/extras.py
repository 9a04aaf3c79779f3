"""What to say when an optional extra is not installed."""


def needs_extra(what: str, extra: str) -> str:
    return (
        f"{what} needs the extra '{extra}'; in pilotlab's folder, run: pip install \".[{extra}]\""
    )
