"""The state of a game. Its fields are stored by name: read `Value` before you change a field."""

from enum import StrEnum

from rednines.bots import DEFAULT_LEVEL
from rednines.rules.deal import Deal, shuffled_deal
from rednines.rules.house_rules import HouseRules
from rednines.rules.position import Position
from rednines.rules.round import Round
from rednines.rules.scoring import RoundResult
from rednines.rules.values import Value, Whole

Millis = Whole

_MUST_END_SINCE_VERSION = 3


class Status(StrEnum):
    WAITING = "waiting"
    PLAYING = "playing"
    FINISHED = "finished"
    ABANDONED = "abandoned"


# Python 3.11 is slow to look up a member of an enum, and each play needs these members often.
_PLAYING, _OVER = Status.PLAYING, (Status.FINISHED, Status.ABANDONED)


class Kind(StrEnum):
    """Who occupies a seat. A reserved seat is kept for a player who was asked to a rematch."""

    HUMAN = "human"
    BOT = "bot"
    OPEN = "open"
    RESERVED = "reserved"


class Actor(StrEnum):
    """Who caused an event."""

    PLAYER = "player"
    OTHER_PLAYER = "other_player"
    HOST = "host"
    PLATFORM = "platform"
    CLOCK = "clock"
    OPERATOR = "operator"


class EndReason(StrEnum):
    COMPLETED = "completed"
    DESERTED = "deserted"
    ABORTED = "aborted"
    EXPIRED = "expired"


class HoldReason(StrEnum):
    PAUSED = "paused"
    AWAY = "away"
    BREAK = "break"


class Hold(Value, frozen=True):
    """Why a game in play is standing still. A pause has no time at which it ends."""

    reason: HoldReason
    until: Millis | None = None


class TokenHash(Value, frozen=True):
    """What a game keeps of a token: the random value that it was derived from, and its hash."""

    nonce: str
    digest: str


class Departure(StrEnum):
    """Why a seat's token stopped working."""

    LEFT = "left"
    REMOVED = "removed"
    REISSUED = "reissued"


class DeadToken(Value, frozen=True):
    """A revoked token and the reason, kept because its owner may have lost access to the events."""

    digest_start: str
    reason: Departure
    by: str  # who revoked the token: the `by` of the event that did so


class Seat(Value, frozen=True):
    kind: Kind
    level: str | None = None  # the bot's level, or None if the seat is not a bot
    name: str | None = None
    external_id: str | None = None
    left: bool = False
    entropy: str | None = None
    token_hash: TokenHash | None = None  # every human has one, until erased
    taken_at_version: Whole = 0  # the game's version when the present occupant took the seat
    rematch_nonce: str | None = None  # the nonce of the token given on accepting this rematch
    ready: bool = False
    away: bool = False
    timeouts: Whole = 0
    timeouts_in_a_row: Whole = 0
    away_turns: Whole = 0
    gone_at_version: Whole = 0  # the game's version when the seat's player left
    is_host: bool = False  # its player is the host; only the host token has the host's rights
    erased: bool = False
    place: Whole | None = None
    forfeited: bool = False


class FormerPlayer(Value, frozen=True):
    """A platform's player who has left. A webhook that is sent late must still name them."""

    seat: Whole
    external_id: str
    first_version: Whole
    last_version: Whole  # the `seq` of their `seat_left` event


class Options(Value, frozen=True):
    """The options of a game that do not change the rules of play."""

    turn_seconds: Whole | None = None
    listed: bool = False
    public_join: bool = False
    spectators: bool = True
    auto_start: bool = True
    break_seconds: Whole = 0
    bot_delay_ms: Whole = 0
    max_timeouts: Whole | None = None
    players_manage: bool = False
    rematch: bool = True
    sealed: bool = False
    hints: bool = False
    manual_start: bool = False
    bot_level: str = DEFAULT_LEVEL


class Game(Value, frozen=True):
    id: str
    tenant: str | None
    created_at: Millis
    rules: HouseRules
    options: Options
    seats: tuple[Seat, ...]
    host_digest: str
    seed: str
    seed_given: bool = False
    first_deal: Deal | None = None
    position: Position | None = None
    metadata: dict[str, str] | None = None
    is_rematch: bool = False
    rematch_of: str | None = None
    creation_key: str | None = None  # the hash of the idempotency key that created the game
    status: Status = Status.WAITING
    version: Whole = 0
    changed_at: Millis | None = None  # the real time of the latest event
    expires_at: Millis = 0
    entropy: str = ""  # the players' random input to the shuffle, fixed at the start
    round: Round | None = None  # the latest one, kept when the game is over
    turn_started_at: Millis | None = None
    deadline: Millis | None = None
    time_left: Millis | None = None  # the time left in this turn, while its clock is stopped
    was_time_raised: bool = False  # whether `time_left` was already raised to a minimum this turn
    paused_at: Millis | None = None
    break_until: Millis | None = None
    # The start and end of the present wait, while all players of a `must_end` game are away.
    away_since: Millis | None = None
    away_until: Millis | None = None
    away_time_used: Millis = 0  # the time spent in earlier waits for players who were all away
    hold: Hold | None = None  # the hold that the events last announced, if it has not ended
    round_scores: tuple[tuple[Whole, ...], ...] = ()  # by seat, then by round
    last_round: RoundResult | None = None
    # By seat, the turns in which a card had to be laid: taken by the player, or by the service.
    own_turns: tuple[Whole, ...] = ()
    missed_turns: tuple[Whole, ...] = ()
    ended_at: Millis | None = None
    end_reason: EndReason | None = None
    rematch_id: str | None = None
    declined_seats: tuple[Whole, ...] = ()  # seats that declined this rematch, but may still join
    is_vacated: bool = False  # a waiting game whose last human has left
    former_players: tuple[FormerPlayer, ...] = ()
    dead_tokens: tuple[DeadToken, ...] = ()  # the latest few, oldest first
    allowances_used: dict[str, Whole] | None = None
    is_sandbox: bool = False
    frozen_at: Millis | None = None  # the time of a sandbox (test) game whose clock is frozen
    disconnections: Whole = 0  # how often a test has made the sandbox drop this game's streams

    @property
    def is_over(self) -> bool:
        return self.status in _OVER

    @property
    def is_running(self) -> bool:
        """In play, and not paused."""
        return self.status is _PLAYING and self.paused_at is None

    @property
    def owes_result(self) -> bool:
        """Whether a result is still due to the tenant, the API key's owner who created the game."""
        return self.tenant is not None and not self.is_over

    @property
    def must_end(self) -> bool:
        """Whether players are kept from stalling the game, as a tenant's game may have stakes."""
        return self.tenant is not None and self.rules.version >= _MUST_END_SINCE_VERSION

    @property
    def round_in_play(self) -> Round | None:
        return self.round if self.status is _PLAYING else None

    @property
    def totals(self) -> list[int]:
        return list(map(sum, self.round_scores))

    @property
    def winners(self) -> list[int]:
        if self.status is not Status.FINISHED:
            return []
        return [n for n, seat in enumerate(self.seats) if seat.place == 1 and not seat.forfeited]

    @property
    def first_round(self) -> int:
        return self.position.round_number if self.position else 1

    def time_at(self, real_time: Millis) -> Millis:
        return self.frozen_at or real_time

    def seats_of_kind(self, *kinds: Kind) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.kind in kinds]

    def deal(self, round_number: int) -> Deal:
        if self.position and round_number <= self.first_round:
            return ()
        if round_number == 1 and self.first_deal:
            return self.first_deal
        return shuffled_deal(self.seed, self.entropy, len(self.seats), round_number)
