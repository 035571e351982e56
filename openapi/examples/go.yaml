# Options of openapi-generator for Go. The client then needs only the standard library.
generatorName: go
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  packageName: rednines
  withGoMod: false
  # Without this, a field that a later release adds to an answer is an error.
  disallowAdditionalPropertiesIfNotPresent: false
  # Prefix the constants, because several enums have the same value, such as `open`.
  enumClassPrefix: true
