# Options of openapi-generator for Swift. The client needs only Foundation.
generatorName: swift6
additionalProperties:
  projectName: RedNines
