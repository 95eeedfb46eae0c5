"""Serves Neutron's API on a free loopback port, from an empty SQLite database, with no agents.

Keystone's middleware is compared elsewhere. In its place, a token is simply "ROLE:PROJECT".
It prints its URL, and ends when its standard input closes, so it cannot outlive its parent.
"""
import os
import sys

import eventlet

eventlet.monkey_patch()

# A model that is loaded after the code that describes it would lose its description.
from neutron.db.models import securitygroup  # noqa: F401

from eventlet import tpool, wsgi
from neutron.common import config
from neutron.db.migration.models import head
from neutron_lib.db import api
from oslo_config import cfg
from paste import deploy

folder = sys.argv[1]
del sys.argv[1:]
config.register_common_config_options()
config.init(["--config-file", folder + "/neutron.conf"])
config.setup_logging()
head.get_metadata().create_all(api.CONTEXT_WRITER.get_engine())
neutron = deploy.loadapp("config:" + folder + "/paste.ini", name="neutron")


def app(environ, start_response):
    role, _, project = environ.get("HTTP_X_AUTH_TOKEN", "").partition(":")
    environ.update(HTTP_X_USER_ID=project, HTTP_X_PROJECT_ID=project, HTTP_X_ROLES=role + ",reader")
    return neutron(environ, start_response)


listener = eventlet.listen(("127.0.0.1", 0))
eventlet.spawn(wsgi.server, listener, app, log_output=False)
print("http://127.0.0.1:%d" % listener.getsockname()[1], flush=True)
tpool.execute(sys.stdin.read)
os._exit(0)
