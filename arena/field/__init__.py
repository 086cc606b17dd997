"""Who plays in a tournament.

An `entrant` is an agent as a user asks for it. The `registrar` checks it and makes an `entry`,
which is ready to play. `reentry` settles the field again on resume.
"""
