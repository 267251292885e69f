"""Errors about input. Each is one sentence that says where, what, and what to do."""

from tsrecon.messages import Message, embed


class TsreconError(ValueError):
    """Something that the user can put right. Its text names keywords, and `message` holds those settings as data."""

    def __init__(self, message: str) -> None:
        self.message = Message(message)
        super().__init__(self.message.in_keywords())


class SettingError(TsreconError):
    """An option has a value that it cannot take."""


class FeedError(TsreconError):
    """One input cannot be audited."""

    def __init__(self, file: str, problem: str, line: int | None = None) -> None:
        self.file, self.problem, self.line = file, Message(problem), line
        place = file if line is None else f"{file}, line {line}"
        super().__init__(f"{place}: {embed(problem)}")


class NoFileError(FeedError):
    """A folder, a pattern or an address that could be searched holds no file."""


class NotStatedError(FeedError):
    """An input leaves out a fact. `option` is the feed setting that supplies it, and `choices` its likely values."""

    def __init__(
        self, file: str, problem: str, line: int | None = None, *, option: str, choices: tuple[str, ...] = ()
    ) -> None:
        self.option, self.choices = option, choices
        super().__init__(file, problem, line)
