"""What the pages share: their headers, and the server that hosts them."""

import ipaddress
from urllib.parse import urlsplit

import flask
import waitress

from ddgan_tf.errors import UserError
from ddgan_tf.serving.layout import with_port

POLICY = "default-src 'self'; form-action 'self'; frame-ancestors 'none'; img-src 'self' data:"
MAX_REQUEST_BYTES = 2**16


def new_app() -> flask.Flask:
    app = flask.Flask("ddgan_tf.web")
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    @app.after_request
    def restrict(response: flask.Response) -> flask.Response:
        response.headers.update({"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff"})
        return response

    return app


def host(app: flask.Flask, address: str, port: int) -> None:
    """Print the page's URL, and serve it until interrupted."""
    address = address.strip("[]")
    if address == "localhost" or _is_loopback(address):
        # Otherwise a site that points its own name at this machine could read the page.
        @app.before_request
        def check_name() -> None:
            if urlsplit(f"//{flask.request.host}").hostname not in ("localhost", address):
                flask.abort(400, "This page answers only to its own address.")

    try:
        server = waitress.create_server(
            app,
            host=address,
            port=port,
            max_request_body_size=MAX_REQUEST_BYTES,
            ipv6=":" in address,
            ipv4=":" not in address,
            asyncore_use_poll=True,
        )
    except (ValueError, OSError) as error:
        raise UserError(
            f"Cannot listen on {with_port(address, port)} ({error}). Choose another --host or --port."
        ) from error
    print(f"Open http://{with_port(address, server.effective_port)}/", flush=True)
    server.run()


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
