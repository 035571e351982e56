// Passes documents through the generated Kotlin models: "Model JSON" in, JSON out, one a line.

import rednines.infrastructure.Serializer.gson

fun main() {
    for (line in generateSequence(::readLine)) {
        val (model, document) = line.split(" ", limit = 2)
        println(gson.toJson(gson.fromJson(document, Class.forName("rednines.models.$model"))))
    }
}
