"""The error for a request that is understood and turned down."""


class Refusal(Exception):
    """A refused request, with a stable `code` and a `detail` that says why and how to fix it.

    `params` are the values that `detail` names, for clients that word the message themselves.
    """

    def __init__(self, code: str, detail: str, **params: object) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.params = {name: str(value) for name, value in params.items() if value is not None}
