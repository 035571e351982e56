// Plays a whole game against three bots, with the client that openapi-generator writes for C#.
// Usage: dotnet run [URL]. With an API key in REDNINES_KEY, it plays as a platform's server would.

using System;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.Extensions.DependencyInjection;
using RedNines.Api;
using RedNines.Client;
using RedNines.Extensions;
using RedNines.Model;

const int Attempts = 8;

var key = Environment.GetEnvironmentVariable("REDNINES_KEY") ?? "";
var bot = new SeatRequest { Kind = NewSeatKind.Bot };
var body = new CreateGameRequest([new SeatRequest { Name = "Ann" }, bot, bot, bot]);
var games = Connect<IGamesApi>(key);
var created = (await Send(once => games.CreateGameAsync(body, idempotencyKey: once))).Created()!;

var (id, mine) = (created.Game.Id, created.SeatTokens[0]);
var api = Connect<IPlayApi>(key == "" ? mine.Token : key);
// With an API key, a request must name the seat to act for. A seat token implies its seat.
var seat = key == "" ? default : new Option<int>(mine.Seat);

var game = (await Send(_ => api.GetGameAsync(id, seat: seat))).Ok()!;
while (game.Status == GameStatus.Playing)
{
    if (game.Round!.Turn != mine.Seat || game.Hold != null)
    {
        game = (await Send(_ => api.GetGameAsync(id, seat: seat, afterVersion: game.VarVersion))).Ok()!;
        continue;
    }
    var cards = game.You!.Suggested.Select(laid => new CardToLay(laid.Card) { AsRank = laid.AsRank });
    var play = new PlayRequest([.. cards]) { ExpectedVersion = game.VarVersion };
    game = (await Send(once => api.SubmitPlayAsync(id, play, seat: seat, idempotencyKey: once))).Ok()!;
}
var status = GameStatusValueConverter.ToJsonValue(game.Status);
Console.WriteLine($"Game {id} is {status}. Winners: {string.Join(", ", game.Winners)}");

// The generated client requires a token. The service treats an empty token as no credential.
T Connect<T>(string credential) where T : notnull
{
    var services = new ServiceCollection();
    services.AddApi(host => host.AddTokens(new BearerToken(credential)).AddApiHttpClients(client =>
    {
        client.BaseAddress = new Uri(args.FirstOrDefault(ClientUtils.BASE_ADDRESS));
        client.Timeout = TimeSpan.FromSeconds(35); // longer than a long poll
    }));
    return services.BuildServiceProvider().GetRequiredService<T>();
}

// Sends a request, with retries. A POST keeps its idempotency key, so it takes effect once.
async Task<T> Send<T>(Func<string, Task<T>> request) where T : IApiResponse
{
    var once = Guid.NewGuid().ToString();
    for (var attempt = 0; attempt < Attempts; attempt++)
    {
        var pause = TimeSpan.FromMilliseconds(100 << attempt);
        try
        {
            var answer = await request(once);
            if (answer.IsSuccessStatusCode) return answer;
            if ((int)answer.StatusCode is not (429 or 502 or 503 or 504))
                throw new InvalidOperationException(answer.RawContent);
            pause = answer.Headers.RetryAfter?.Delta ?? pause;
        }
        catch (Exception lost) when (lost is HttpRequestException or TaskCanceledException) { }
        await Task.Delay(pause);
    }
    throw new TimeoutException("The service does not answer.");
}
