# Options of openapi-generator for Dart and Flutter.
generatorName: dart
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  pubName: rednines
