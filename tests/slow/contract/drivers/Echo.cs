// Passes documents through the generated C# models: "Model JSON" in, JSON out, one a line.

using System;
using System.Text.Json;
using Microsoft.Extensions.DependencyInjection;
using RedNines.Client;
using RedNines.Extensions;

var services = new ServiceCollection();
services.AddApi();
var options = services.BuildServiceProvider().GetRequiredService<JsonSerializerOptionsProvider>().Options;
while (Console.ReadLine()?.Split(' ', 2) is [var name, var document])
{
    var model = typeof(ClientUtils).Assembly.GetType($"RedNines.Model.{name}", throwOnError: true)!;
    Console.WriteLine(JsonSerializer.Serialize(JsonSerializer.Deserialize(document, model, options), options));
}
