from widefold import Suggestion


def step(use: str, why: str, **parameters: object) -> Suggestion:
    return Suggestion(why, {"use": use, **parameters})
