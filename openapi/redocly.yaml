telemetry: off
extends:
  - recommended-strict
  - diff-recommended
rules:
  # The project grants no licence in the contract.
  info-license: off
  info-license-strict: off
  no-invalid-media-type-examples:
    severity: error
    allowAdditionalProperties: false
