"""Errors about input. Each is one sentence that says where, what, and what to do."""


class TsreconError(ValueError):
    """Something that the user can put right."""


class SettingError(TsreconError):
    """An option has a value that it cannot take."""


class FeedError(TsreconError):
    """One input cannot be audited."""

    def __init__(self, file: str, problem: str, line: int | None = None) -> None:
        self.file, self.problem, self.line = file, problem, line
        super().__init__(f"{file}: {problem}" if line is None else f"{file}, line {line}: {problem}")


class NotStatedError(FeedError):
    """An input leaves out a fact. `option` is the feed setting that supplies it, and `choices` its likely values."""

    def __init__(
        self, file: str, problem: str, line: int | None = None, *, option: str, choices: tuple[str, ...] = ()
    ) -> None:
        self.option, self.choices = option, choices
        super().__init__(file, problem, line)
