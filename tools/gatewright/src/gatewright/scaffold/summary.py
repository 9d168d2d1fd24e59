"""What a command has to tell when it is done."""

from dataclasses import dataclass, field


@dataclass
class Summary:
    """`attention` is what the user has to decide or do by hand; `commands` come with what each is for."""

    headline: str = ""
    found: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    commands: list[tuple[str, str]] = field(default_factory=list)
