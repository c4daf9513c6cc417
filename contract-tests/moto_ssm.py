"""Serves moto's SSM on the given port: a second opinion, written by other people, on the common subset."""

import sys

from moto.server import main
from moto.ssm.responses import SimpleSystemManagerResponse

from local.loopback import HOST, refuse_other_hosts

if __name__ == "__main__":
    refuse_other_hosts()
    # moto has no associations, and fails the call that every delete makes to look for them.
    setattr(SimpleSystemManagerResponse, "list_associations", lambda _: '{"Associations": []}')  # noqa: B010
    main(["--host", HOST, "--port", sys.argv[1]])
