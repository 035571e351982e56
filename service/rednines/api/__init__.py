"""The HTTP layer: routes, schemas, credentials and problem documents. It has no game logic."""
