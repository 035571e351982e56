# Options of openapi-generator for C#.
generatorName: csharp
library: generichost
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  packageName: RedNines
  targetFramework: net10.0
  # Without this, times are converted to the device's time zone.
  useDateTimeOffset: true
