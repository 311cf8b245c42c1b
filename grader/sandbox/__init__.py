"""Running a submission in a process of its own, under limits and cut off from the machine.

In the judge: `session` replaces workers that end, `connection` keeps one worker's clock, and
`forked` or `spawned` starts it. On the other side: `forkserver` and `worker`, with `confine`.

It knows no language. A job names its server, which is the module that answers requests.
"""
