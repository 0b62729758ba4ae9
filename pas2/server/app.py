"""The application: routes, access rules, page and OpenAPI document."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from pas2 import __version__

from . import batches, checks, failures, guard, history, litellm, metrics, traces
from .access import LITELLM_PATH, TRACES_PATH, Access
from .failures import documented
from .service import Service, TheService
from .shapes import Health

_STATIC = Path(__file__).with_name("static")
_ABOUT = "Asks a model one question in several wordings, and has a judge compare the answers."

_open_routes = APIRouter()


@_open_routes.get("/healthz", tags=["service"], responses=documented(503))
async def get_health(service: TheService) -> Health:
    """200 while Redis answers. It needs no token."""
    workers = await service.call(service.client.fleet.workers)
    return Health(status="ok", workers=sum(worker.state == "ready" for worker in workers))


@_open_routes.get(
    "/metrics", tags=["service"], response_class=PlainTextResponse, responses=documented(503)
)
async def get_metrics(service: TheService) -> Response:
    """The whole fleet, for Prometheus. It needs no token, and holds no user's text."""
    text = await service.call(lambda: metrics.render(service.client, service.open_requests))
    return Response(text, media_type="text/plain; version=0.0.4")


@_open_routes.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def get_page() -> Response:
    return FileResponse(_STATIC / "index.html")


def create_app(service: Service) -> FastAPI:
    needs_token = service.settings.api_token is not None
    app = FastAPIOffline(
        title="PAS2",
        summary=_ABOUT,
        version=__version__,
        redoc_url=None,
        static_url="/docs/assets",
        # Its spans would hold the address of each request, and so the words of a search.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    denials = [401] if needs_token else [401, 403]
    for module in (checks, batches, guard, litellm, traces, history):
        app.include_router(module.router, responses=documented(*denials, 422, 503))
    app.include_router(_open_routes)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Access, service=service)
    failures.install(app)
    _complete(app.openapi(), needs_token)
    return app


def _complete(document: dict[str, Any], needs_token: bool) -> None:
    """Add what FastAPI cannot see. It keeps the document, so this changes what it serves."""
    failure = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
    document["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer"},
        "gateway_token": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    }
    or_none: list[dict[str, list[str]]] = [] if needs_token else [{}]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path.startswith("/v1/"):
                operation["security"] = [{"token": []}, *or_none]
            elif path == LITELLM_PATH:
                operation["security"] = [{"gateway_token": []}, {"token": []}, *or_none]
            for status, response in operation["responses"].items():
                if int(status) >= 400:
                    response["content"] = {"*/*": {}} if path == TRACES_PATH else failure
    data = {
        "type": "string",
        "contentMediaType": "application/json",
        "contentSchema": {"$ref": "#/components/schemas/Event"},
    }
    frame = {"type": "object", "properties": {"id": {"type": "string"}, "data": data}}
    stream = document["paths"]["/v1/checks/{id}/events"]["get"]["responses"]["200"]
    stream["content"] = {"text/event-stream": {"schema": frame}}
