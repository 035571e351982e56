// Plays a whole game against three bots, with the client that openapi-generator writes for Dart.
// Usage: dart play.dart [URL]. With an API key in REDNINES_KEY, it plays as a platform's server would.

import 'dart:async';
import 'dart:io';
import 'dart:math';

import 'package:rednines/api.dart';

const attempts = 8;

/// Sends a request, with retries. A POST keeps its idempotency key, so it takes effect once.
Future<T> send<T>(Future<T?> Function() request) async {
  for (var attempt = 0; attempt < attempts; attempt++) {
    try {
      return (await request().timeout(const Duration(seconds: 35)))!; // longer than a long poll
    } on TimeoutException {
      continue;
    } on ApiException catch (error) {
      // The client reports a lost connection as a 400. Only that has an inner exception.
      if (error.innerException == null && ![429, 502, 503, 504].contains(error.code)) rethrow;
    }
    await Future.delayed(Duration(milliseconds: 100 << attempt));
  }
  throw const HttpException('The service does not answer.');
}

/// A random (version 4) UUID, without its dashes.
String newKey() {
  final random = Random.secure();
  final digits = List.generate(32, (_) => random.nextInt(16));
  digits[12] = 4;
  digits[16] = 8 + digits[16] % 4;
  return digits.map((digit) => digit.toRadixString(16)).join();
}

Future<void> main(List<String> arguments) async {
  final key = Platform.environment['REDNINES_KEY'] ?? '';
  final bearer = HttpBearerAuth()..accessToken = key;
  final url = arguments.isEmpty ? defaultApiClient.basePath : arguments.first;
  final client = ApiClient(basePath: url, authentication: bearer);

  final bot = SeatRequest(kind: NewSeatKind.bot);
  final body = CreateGameRequest(seats: [SeatRequest(name: 'Ann'), bot, bot, bot]);
  final once = newKey();
  final created = await send(() => GamesApi(client).createGame(body, idempotencyKey: once));

  final api = PlayApi(client), id = created.game.id, mine = created.seatTokens.first;
  // With an API key, a request must name the seat to act for. A seat token implies its seat.
  final seat = key.isEmpty ? null : mine.seat;
  if (key.isEmpty) bearer.accessToken = mine.token;

  var game = await send(() => api.getGame(id, seat: seat));
  while (game.status == GameStatus.playing) {
    if (game.round!.turn != mine.seat || game.hold != null) {
      game = await send(() => api.getGame(id, seat: seat, afterVersion: game.version));
      continue;
    }
    final cards = [for (final laid in game.you!.suggested) CardToLay(card: laid.card, asRank: laid.asRank)];
    final play = PlayRequest(cards: cards, expectedVersion: game.version), once = newKey();
    game = await send(() => api.submitPlay(id, play, seat: seat, idempotencyKey: once));
  }
  print('Game $id is ${game.status}. Winners: ${game.winners.join(', ')}');
  client.client.close();
}
