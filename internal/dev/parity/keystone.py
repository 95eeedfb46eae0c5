"""Serves Keystone, or keystonemiddleware in front of an empty app, on a free loopback port.

It prints its URL, and ends when its standard input closes, so it cannot outlive its parent.
"""
import os
import sys
import threading
from wsgiref.simple_server import make_server

what, arguments = sys.argv[1], sys.argv[2:]
del sys.argv[1:]  # Keystone reads the command line too

if what == "keystone":
    from keystone.server.wsgi import initialize_public_application

    os.environ["OS_KEYSTONE_CONFIG_FILES"] = ";".join(arguments)
    app = initialize_public_application()
else:
    from keystonemiddleware.auth_token import AuthProtocol

    def nothing(environ, start_response):
        start_response("200 OK", [("Content-Type", "application/json")])
        return [b"{}"]

    keystone, password = arguments
    app = AuthProtocol(nothing, {
        "www_authenticate_uri": keystone + "/v3", "auth_url": keystone + "/v3", "interface": "public",
        "auth_type": "password", "username": "admin", "password": password, "project_name": "admin",
        "user_domain_id": "default", "project_domain_id": "default", "token_cache_time": -1,
    })

server = make_server("127.0.0.1", 0, app)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("http://127.0.0.1:%d" % server.server_port, flush=True)
sys.stdin.read()
os._exit(0)
