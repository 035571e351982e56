// Stands in for the package `http`, since the tests install nothing from pub.dev.
// It sends real requests. What only uploads use is there for the compiler, and throws.

import 'dart:async';
import 'dart:convert';
import 'dart:io';

class ClientException implements Exception {}

class AbortableRequest {
  AbortableRequest(this.method, this.url, {Future<void>? abortTrigger});

  final String method;
  final Uri url;
  final headers = <String, String>{};
  List<int> bodyBytes = [];

  set body(String text) => bodyBytes = utf8.encode(text);
  set bodyFields(Map<String, String> fields) => throw UnimplementedError();
}

class Response {
  Response(this.statusCode, this.headers, this.bodyBytes);

  final int statusCode;
  final Map<String, String> headers;
  final List<int> bodyBytes;

  String get body => latin1.decode(bodyBytes);

  static Future<Response> fromStream(Response response) async => response;
}

class Client {
  final _client = HttpClient();

  Future<Response> send(AbortableRequest request) async {
    final sent = await _client.openUrl(request.method, request.url);
    request.headers.forEach(sent.headers.set);
    sent.contentLength = request.bodyBytes.length;
    sent.add(request.bodyBytes);
    final answer = await sent.close(), headers = <String, String>{};
    answer.headers.forEach((name, values) => headers[name] = values.join(','));
    return Response(answer.statusCode, headers, await answer.expand((bytes) => bytes).toList());
  }

  void close() => _client.close();
}

abstract class MultipartFile {
  int get length;
  Stream<List<int>> finalize();
}

class MultipartRequest extends AbortableRequest {
  MultipartRequest(super.method, super.url, {super.abortTrigger});

  Map<String, String> get fields => throw UnimplementedError();
  List<MultipartFile> get files => throw UnimplementedError();
  StreamSink<List<int>> get sink => throw UnimplementedError();
  set contentLength(int length) => throw UnimplementedError();
}

typedef AbortableMultipartRequest = MultipartRequest;
typedef AbortableStreamedRequest = MultipartRequest;
