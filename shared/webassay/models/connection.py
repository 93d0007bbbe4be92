"""Connects to a model endpoint, directly or through the operator's proxy."""

import re
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from webassay.errors import InputError, is_caused_by
from webassay.models.addresses import API_VERSION, NO_KEY, secrets_in
from webassay.models.failures import Failure, FailureKind
from webassay.proxies import LOGIN_STATUSES, Proxies, is_proxys_own_error
from webassay.redaction import Redactor, without_credentials
from webassay.text import clip, load_json

_CONNECT_SECONDS = 10


class ModelConnection:
    """Holds the HTTP client and the key for one endpoint.

    Making one looks the host up if a proxy is set, and so blocks.
    """

    def __init__(
        self,
        base_url: str,
        api_key: str | None,
        environ: Mapping[str, str],
        *,
        follows_redirects: bool = True,
    ) -> None:
        if api_key and not re.fullmatch(r"[!-~]+", api_key):
            raise InputError("The API key holds a space or a non-ASCII character. Copy it again.")
        self._proxy = Proxies.from_environment(environ).for_url(base_url)
        self.where = _origin(base_url)
        """Names the endpoint, and any proxy, in messages."""
        if self._proxy:
            self.where += f" (through the proxy {_origin(self._proxy)})"

        # Providers repeat a key as its last four characters, behind a row of stars.
        key_ending = [api_key[-4:]] if api_key and len(api_key) >= 16 else []
        secrets = [*secrets_in(base_url), *secrets_in(self._proxy or "")]
        if api_key and api_key != NO_KEY:
            secrets.append(api_key)
        self._redactor = Redactor(secrets, tokens=key_ending)

        # An SDK appends its path to the whole base URL, so the query must be handed over apart.
        address = urlsplit(base_url)
        self.address = address._replace(query="", fragment="").geturl()
        self.query = dict(parse_qsl(address.query, keep_blank_values=True))
        self.key = api_key or NO_KEY
        self._azure_header = _azure_key_header(api_key) if API_VERSION in self.query else {}
        # A redirect to another host drops the Authorization header, but would keep Azure's.
        self.http = self._http_client(follow_redirects=follows_redirects and not self._azure_header)

    def openai_client(self) -> openai.AsyncOpenAI:
        """Returns OpenAI's client for this endpoint."""
        return openai.AsyncOpenAI(
            base_url=self.address,
            api_key=self.key,
            default_query=self.query,
            default_headers=self._azure_header,
            # The SDK's own retries know no overall deadline, and repeat a call that lacks quota.
            max_retries=0,
            timeout=self.http.timeout,
            http_client=self.http,
        )

    def _http_client(self, *, follow_redirects: bool) -> httpx2.AsyncClient:
        try:
            # Left to itself, the client would send even loopback through HTTP_PROXY. Turning that
            # off would also make it ignore SSL_CERT_FILE, so it is given its certificates.
            return openai.DefaultAsyncHttpxClient(
                trust_env=False,
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                proxy=self._proxy,
                verify=httpx2.create_ssl_context(),
                follow_redirects=follow_redirects,
            )
        except (ImportError, ValueError):
            raise InputError(
                f"Cannot reach {self.where}. Give an http:// or https:// proxy in HTTP_PROXY and "
                "HTTPS_PROXY, or add the model's host to NO_PROXY."
            ) from None
        except OSError as error:
            raise InputError(
                f"The certificates that SSL_CERT_FILE names cannot be read: {error.strerror}."
            ) from None

    def body_of(self, response: httpx2.Response) -> Any:
        """Returns a response's JSON, or else its text. Raises Failure if the proxy wrote it."""
        if self._is_forwarded and is_proxys_own_error(response.status_code, response.headers):
            raise _proxy_failure(f"{response.status_code} {response.reason_phrase}")
        try:
            return load_json(response.text)
        except ValueError:
            return response.text

    @property
    def _is_forwarded(self) -> bool:
        """Whether a proxy reads the requests and may answer them. For https it is only a tunnel."""
        return bool(self._proxy) and urlsplit(self.address).scheme == "http"

    def failure_for(self, error: Exception) -> Failure:
        """Returns the failure for a request that got no response. The error may be an SDK's."""
        cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
        if is_caused_by(error, ssl.SSLCertVerificationError):
            return Failure(FailureKind.CERTIFICATE)
        if isinstance(cause, httpx2.ProxyError):
            return _proxy_failure(str(cause))
        # With a proxy, that is the only host to which we connect.
        if self._proxy and isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return Failure(FailureKind.PROXY)
        # A proxy that turns a request away without reading its body resets the connection.
        if self._is_forwarded:
            return Failure(FailureKind.PROXY)
        return Failure(FailureKind.UNREACHABLE)

    def hide_secrets_in(self, body: Any) -> Any:
        """Returns an answer as it may be recorded. A gateway may repeat the key in it."""
        return self._redactor.hide_in(body)

    def quote(self, message: str) -> str:
        """Returns a provider's words on one short line, with every secret hidden."""
        return clip(" ".join(self._redactor.hide(message).split()), 400)

    async def close(self) -> None:
        await self.http.aclose()


def _proxy_failure(answer: str) -> Failure:
    """Takes a proxy's status and reason as one text, which is how httpx gives a refused tunnel's."""
    wants_login = answer.startswith(tuple(map(str, LOGIN_STATUSES)))
    return Failure(FailureKind.PROXY_LOGIN if wants_login else FailureKind.PROXY, message=answer)


def _origin(url: str) -> str:
    return urlsplit(without_credentials(url))._replace(path="").geturl()


def _azure_key_header(api_key: str | None) -> dict[str, str]:
    """Returns the header in which Azure's versioned API takes a key. An Entra token needs none."""
    if not api_key or api_key.startswith("eyJ"):  # Every JSON Web Token starts like this.
        return {}
    return {"api-key": api_key}
