"""The one way to say no."""


class Refusal(Exception):
    """A request that changes nothing: a stable `code`, and a `detail` with the cause and cure."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
