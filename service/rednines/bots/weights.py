"""What each of the features in features.py is worth to the standard bot.

Written by `python -m tests.tools.fit_bots`. Features overlap, so a weight means little by itself.
"""

# The first weight applies while every rival has many cards, the second when one has a single card.
WEIGHTS: dict[str, tuple[float, float]] = {
    "cards": (-0.599, -0.785),
    "points": (0.022, -0.392),
    "aces": (-3.57, -12.384),
    "kings": (-12.973, -40.433),
    "spares": (-1.827, -1.727),
    "open_runs": (-1.68, -6.813),
    "wide_runs": (-2.939, -1.943),
    "closed_runs": (6.52, 2.489),
    "entries": (1.019, -8.707),
    "low_starts": (8.369, 11.832),
    "thin_starts": (-4.02, -3.146),
    "orphans": (-4.828, -4.211),
    "red_nine": (5.381, 4.575),
    "doubled_points": (0.011, -0.078),
    "bridges": (-2.099, -15.268),
    "bridge_chances": (7.905, -11.421),
    "lead": (9.364, 18.802),
    "lead_orphans": (3.952, 6.198),
    "lead_bridges": (-0.579, 0.835),
    "ready": (1.372, 3.406),
    "ready_points": (0.254, 0.197),
    "nearly_out": (14.447, 11.15),
    "finish": (28.813, 44.847),
    "red_finish": (27.033, 31.068),
    "rival_points": (-0.012, -0.071),
    "points_at_risk": (-0.409, -0.787),
}
