# Options of openapi-generator for C#.
generatorName: csharp
library: generichost
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  packageName: RedNines
  targetFramework: net10.0
  # Or times are turned into the device's zone.
  useDateTimeOffset: true
