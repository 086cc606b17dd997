"""`arena serve`: a live ladder that people submit to, watch and play against.

- `serving` opens the `contest`, with `ladder_setup` and `house_bots`, and starts the other parts.
- `ladder_runner` plays the matches and the `finals`, and `snapshots` reads their standings.
- `upload_queue` has each upload checked by a `checker` process.
- `human_games` gives a person a seat, through `human_seat`, and `watching` shows matches in play.
- `app` joins the `routes`, which learn from `access` who is asking.
- `invitations` and `client` are `arena invite` and `arena submit`.
"""
