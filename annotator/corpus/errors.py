class InputError(Exception):
    """Something a person gave us can't be used. The message says where, why and what to do."""

    def __init__(self, cause: str, file: str = "", line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        place = f"{file}, line {line}" if file and line else file
        super().__init__(f"{place}: {cause}" if place else cause)
