"""The tuned constants of `refined`. One set serves every task; docs/refined.md ablates it."""

from dataclasses import dataclass, field

from coupled.errors import InputError

_FOR_NUMBERS = {
    # A number says more than a class, so it bears a closer fit, on the words more than on Π_t.
    "teacher_alpha": 1.8,
    "student_alpha": 1.2,
    "early_alpha": 6.0,
    "sharpness": 4.0,
    "projection": 0.4,
    "spectrum": 0.0,
    # The lighter penalties are for the words' sake, and the words supply the finer points.
    "encoder_alpha": 12.0,
    # No half of a scale is rare by nature, and a word's scarcity often does tell of the mean.
    "evenness": 1.0,
    "relevance": 8.0,
    "votes_believed": 0.75,
    "tolerable_noise": 0.25,
    "least_spread": 0.0,
    # Numbers leave no gap between their two levels for the students to find.
    "revision": 0.0,
    # Scores that the target shrinks are cautious enough as they are.
    "doubt": 0.0,
}


@dataclass(frozen=True)
class Settings:
    # The fits. Penalties are for rows of length 1.
    teacher_alpha: float = 3.0
    """Stronger than suits the source, as its finer points do not carry over."""
    student_alpha: float = 2.0
    """Lighter, since the student's rows are the target's own."""
    early_alpha: float = 10.0
    """For the first students. Broad strokes move the guesses furthest, and are quick to fit."""
    vector_alpha: float = 3.0
    """Times the three above, for dense vectors."""
    few_classes: int = 4
    """With more, the penalties fall in proportion, as each class has fewer of the rows."""
    contrast: bool = True
    """Penalise a word less the more it tells the levels apart, as naive Bayes would weigh it."""
    contrast_floor: float = 0.15
    """So that a word which tells nothing alone can still count with others."""
    projection: float = 0.7
    """The length of Π_t x beside the words. It lets the teacher read novel words."""
    spectrum: float = 0.5
    """Directions of Π_t count by their spread to this power: the main ones carry over best."""

    # Self-training
    folds: int = 4
    """Each fit leaves out a fold, so that a row does not merely confirm its own guess."""
    rounds: int = 8
    """The last of each fold are averaged. More would gain on topics, and drift on opinions."""
    sharpness: float = 2.5
    """Guesses are soft, so that a doubtful row teaches less."""
    most_balancing: float = 3.0
    """The most that a guessed rare level is weighed up: its guesses are the least reliable."""
    half_trust_rows: int = 600
    """With this many raw rows the student has half its share: in few, it finds other patterns."""
    full_agreement: float = 0.2
    """Where two halves of the words agree this well, the raw rows can teach all that they hold."""
    telling_agreement: float = 0.35
    """Where they agree this well, as on topics, the words have much to teach an encoder."""
    strong_teacher: float = 0.8
    """Beyond this strength, a teacher leaves its student less and less to find."""

    # The target's mix of levels
    evenness: float = 0.5
    """The first guess is the source's mix to this power, since another domain's is
    seldom as skewed in the same way."""
    relevance: float = 2.0
    """The voter discounts a word that the target uses this many times less: its lack would vote."""
    votes_believed: float = 0.5
    """The least that the votes move that guess. Those of a stronger teacher move it further."""
    tolerable_noise: float = 0.18
    """Votes tell the mix where the domain shifts scores by less than this, against their signal."""
    least_spread: float = 0.65
    """They tell nothing where the teacher's scores spread only this much as on the source."""
    least_change: float = 0.03
    """Even then, a χ² distance from the source's mix of about this size is put down to chance."""
    least_skill: float = 0.55
    """Errors pull votes toward the source's mix. Correcting for a poorer voter magnifies noise."""
    revision: float = 1.0
    """The students of a strong teacher find the gaps between levels, so their votes are best."""
    weak_teacher: float = 0.5
    """Up to this strength, their votes do not revise the guess at all."""
    fewest_rows: int = 50
    """A smaller target says less of the mix of texts to come than the source does."""

    # Target labels
    target_row_weight: float = 3.0
    """A labelled target row has no change of domain to cross."""
    source_worths: tuple[float, ...] = (1, 0.15, 0.02)
    """Weights for a source row, among which held-out target labels choose."""
    source_head_start: float = 1.0
    """The prior on those is each to this power, lest chance in a few labels waste a source."""
    student_head_start: float = 2.0
    """The log odds that a student helps, before held-out target labels have their say."""
    guess_worth: float = 10
    """The label-free guess at the mix counts as this many target labels."""

    # Answers
    doubt: float = 0.5
    """Scores shrink by up to this share where the domain shifts them most."""

    # The encoder
    encoder_alpha: float = 3.0
    """In place of `vector_alpha`."""
    encoder_trust: float = 0.5
    """Times the student's share, for the encoder, unless the words are that telling."""
    distilled_share: float = 0.2
    """Of the encoder's say, what goes to the words once they have learned both views' scores.
    With 0 they are not refitted to those."""
    distilled_sharpness: float = 0.7
    """Soft enough to keep the order of the clear cases too."""
    distilled_alpha: float = 0.3
    """Scores are far less noisy than labels."""
    distilled_source: float = 0.3
    """The weight of a labelled row there: what its label had to teach is in the scores."""
    encoded_rows: int = 8000
    """The most raw texts to encode, and the most labelled ones. It bounds the time of a fit."""
    skipped_changes: float = 0.002
    """A text is not encoded if the words are so sure that, by this rule, the encoder would have
    changed only this share of the raw texts' answers. With 0, every text is encoded."""

    for_numbers: dict[str, float] = field(default_factory=lambda: dict(_FOR_NUMBERS))
    """What regression has in place of the above."""

    def __post_init__(self) -> None:
        if self.folds < 2 or 0 != self.rounds < self.folds:
            raise InputError("Settings need at least 2 folds, and no round or one for each fold.")
