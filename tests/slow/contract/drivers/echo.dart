// Passes documents through the generated Dart models: "Model JSON" in, JSON out, one a line.

import 'dart:convert';
import 'dart:io';

import 'package:rednines/api.dart';

Future<void> main() async {
  await for (final line in stdin.transform(utf8.decoder).transform(const LineSplitter())) {
    final model = line.split(' ').first;
    final read = await defaultApiClient.deserializeAsync(line.substring(model.length), model);
    print(await defaultApiClient.serializeAsync(read));
  }
}
