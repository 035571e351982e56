openapi.json:
  # Only the extension `x-known-values` refers to these, so that the fields stay open strings.
  no-unused-components:
    - "#/components/schemas/KnownActor"
    - "#/components/schemas/KnownEndReason"
    - "#/components/schemas/KnownEventType"
    - "#/components/schemas/KnownHoldReason"
    - "#/components/schemas/KnownProblemCode"
