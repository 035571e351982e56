# Options of openapi-generator for Kotlin and Android. The client needs OkHttp and Gson.
generatorName: kotlin
globalProperties:
  apiTests: false
  modelTests: false
additionalProperties:
  artifactId: rednines
  packageName: rednines
  serializationLibrary: gson
  enumPropertyNaming: UPPERCASE
