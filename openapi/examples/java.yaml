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
  # Without this, a Gson client fails on a field that a later release adds to an answer.
  disallowAdditionalPropertiesIfNotPresent: false
  # The service takes null as "not given", so there is no need to tell the two apart.
  openApiNullable: false
  # Parameters go by name, so calls still compile when an operation gains one.
  useSingleRequestParameter: true
# The parameter `wait` is renamed, because every Java object already has a method of that name.
parameterNameMappings:
  wait: waitSeconds
