// Plays a whole game against three bots, with the client that openapi-generator writes for Go.
// Usage: go run . URL. With an API key in REDNINES_KEY, it plays as a platform's server would.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example/rednines"
)

const attempts = 8

// send retries a request if need be. A POST keeps its idempotency key, so it takes effect once.
func send[T any](execute func() (*T, *http.Response, error)) *T {
	for attempt := range attempts {
		answer, response, err := execute()
		if err == nil {
			return answer
		}
		pause := 100 * time.Millisecond << attempt
		if response != nil {
			if !slices.Contains([]int{429, 502, 503, 504}, response.StatusCode) {
				log.Fatal(explain(err))
			}
			if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
				pause = time.Duration(seconds) * time.Second
			}
		}
		time.Sleep(pause)
	}
	log.Fatal("The service does not answer.")
	return nil
}

func explain(err error) string {
	var refusal *rednines.GenericOpenAPIError
	if errors.As(err, &refusal) {
		if problem, ok := refusal.Model().(rednines.Problem); ok {
			return problem.Code + ": " + problem.Detail
		}
	}
	return err.Error()
}

// newKey returns a random (version 4) UUID, without its dashes.
func newKey() string {
	id := make([]byte, 16)
	if _, err := rand.Read(id); err != nil {
		log.Fatal(err)
	}
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x", id)
}

func as(credential string) context.Context {
	if credential == "" {
		return context.Background()
	}
	return context.WithValue(context.Background(), rednines.ContextAccessToken, credential)
}

func main() {
	key := os.Getenv("REDNINES_KEY")
	config := rednines.NewConfiguration()
	config.Servers = rednines.ServerConfigurations{{URL: os.Args[1]}}
	config.HTTPClient = &http.Client{Timeout: 35 * time.Second} // longer than a long poll
	api := rednines.NewAPIClient(config)

	var ann, bot rednines.SeatRequest
	ann.SetName("Ann")
	bot.SetKind(rednines.NEWSEATKIND_BOT)
	body := rednines.CreateGameRequest{Seats: []rednines.SeatRequest{ann, bot, bot, bot}}
	create := api.GamesAPI.CreateGame(as(key)).CreateGameRequest(body)
	created := send(create.IdempotencyKey(newKey()).Execute)

	id, mine := created.Game.Id, created.SeatTokens[0]
	read, submit := api.PlayAPI.GetGame(as(mine.Token), id), api.PlayAPI.SubmitPlay(as(mine.Token), id)
	if key != "" {
		// With an API key, a request must name the seat to act for. A seat token implies its seat.
		read = api.PlayAPI.GetGame(as(key), id).Seat(mine.Seat)
		submit = api.PlayAPI.SubmitPlay(as(key), id).Seat(mine.Seat)
	}

	game := send(read.Execute)
	for game.Status == rednines.GAMESTATUS_PLAYING {
		if game.Round.Get().Turn != mine.Seat || game.Hold.Get() != nil {
			game = send(read.AfterVersion(game.Version).Execute)
			continue
		}
		play := rednines.PlayRequest{Cards: []rednines.CardToLay{}} // not nil, which is sent as null
		play.SetExpectedVersion(game.Version)
		for _, laid := range game.You.Get().Suggested {
			card := rednines.CardToLay{Card: laid.Card}
			card.SetAsRank(laid.AsRank)
			play.Cards = append(play.Cards, card)
		}
		game = send(submit.PlayRequest(play).IdempotencyKey(newKey()).Execute)
	}

	var winners []string
	for _, seat := range game.Winners {
		winners = append(winners, fmt.Sprint(seat))
	}
	fmt.Printf("Game %s is %s. Winners: %s\n", game.Id, game.Status, strings.Join(winners, ", "))
}
