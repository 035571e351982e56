// Plays a whole game against three bots, with the client that openapi-generator writes for Java.
// Usage: java Play [URL]. With an API key in REDNINES_KEY, it plays as a platform's server would.

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import rednines.ApiClient;
import rednines.ApiException;
import rednines.api.GamesApi;
import rednines.api.PlayApi;
import rednines.model.*;

public class Play {
  static final int ATTEMPTS = 8;

  /** Sends a request, with retries. A POST keeps its idempotency key, so it takes effect once. */
  static <T> T send(Callable<T> request) throws Exception {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      long pause = 100L << attempt;
      try {
        return request.call();
      } catch (ApiException error) {
        if (List.of(429, 502, 503, 504).contains(error.getCode())) {
          var seconds = error.getResponseHeaders().firstValueAsLong("Retry-After");
          if (seconds.isPresent()) pause = seconds.getAsLong() * 1000;
        } else if (!(error.getCause() instanceof IOException)) {
          throw error;
        }
      }
      Thread.sleep(pause);
    }
    throw new IOException("The service does not answer.");
  }

  static ApiClient connect(String[] args, String credential) {
    var client = new ApiClient().setReadTimeout(Duration.ofSeconds(35)); // longer than a long poll
    if (args.length > 0) client.updateBaseUri(args[0]);
    return client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + credential));
  }

  public static void main(String[] args) throws Exception {
    var key = System.getenv().getOrDefault("REDNINES_KEY", "");
    var bot = new SeatRequest().kind(NewSeatKind.BOT);
    var body = new CreateGameRequest().seats(List.of(new SeatRequest().name("Ann"), bot, bot, bot));
    var create = GamesApi.APICreateGameRequest.newBuilder()
        .createGameRequest(body).idempotencyKey(UUID.randomUUID().toString()).build();
    var created = send(() -> new GamesApi(connect(args, key)).createGame(create));

    var id = created.getGame().getId();
    var mine = created.getSeatTokens().get(0);
    var api = new PlayApi(connect(args, key.isEmpty() ? mine.getToken() : key));
    // With an API key, a request must name the seat to act for. A seat token implies its seat.
    var seat = key.isEmpty() ? null : mine.getSeat();
    var read = PlayApi.APIGetGameRequest.newBuilder().gameId(id).seat(seat);
    var submit = PlayApi.APISubmitPlayRequest.newBuilder().gameId(id).seat(seat);

    var game = send(() -> api.getGame(read.build()));
    while (game.getStatus() == GameStatus.PLAYING) {
      if (!game.getRound().getTurn().equals(mine.getSeat()) || game.getHold() != null) {
        read.afterVersion(game.getVersion());
        game = send(() -> api.getGame(read.build()));
        continue;
      }
      var play = new PlayRequest().expectedVersion(game.getVersion());
      for (var laid : game.getYou().getSuggested()) {
        play.addCardsItem(new CardToLay().card(laid.getCard()).asRank(laid.getAsRank()));
      }
      submit.playRequest(play).idempotencyKey(UUID.randomUUID().toString());
      game = send(() -> api.submitPlay(submit.build()));
    }
    var winners = game.getWinners().stream().map(String::valueOf).collect(joining(", "));
    System.out.printf("Game %s is %s. Winners: %s%n", id, game.getStatus(), winners);
  }
}
