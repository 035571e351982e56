# Options of openapi-generator for Java 11 or later. The client then needs only Jackson.
generatorName: java
# For Android, add `--library okhttp-gson` to the command.
library: native
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  artifactId: rednines
  invokerPackage: rednines
  apiPackage: rednines.api
  modelPackage: rednines.model
  # Or, with Gson, a field that a later release adds to an answer is an error.
  disallowAdditionalPropertiesIfNotPresent: false
  # The service takes null as "not given", so there is no need to tell the two apart.
  openApiNullable: false
  # Parameters go by name, so calls still compile when an operation gains one.
  useSingleRequestParameter: true
# Every Java object has a `wait` already.
parameterNameMappings:
  wait: waitSeconds
