"""The marshmallow schemas, which check requests and define the contract."""
